"""What is proven at a revision, from the evidence in its graph."""
