"""`kg watch`: the live view in a terminal."""
