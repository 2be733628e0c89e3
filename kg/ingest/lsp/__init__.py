"""Language servers: which there are, a client for them, and the facts that they give."""
