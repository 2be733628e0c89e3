"""Where graphs are kept and how they are read."""
