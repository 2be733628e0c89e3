"""One list of what is wrong, from every producer."""
