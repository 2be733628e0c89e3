"""Plain questions. `routing` picks a form, `answering` runs it, and `inquiry` collects the claims."""
