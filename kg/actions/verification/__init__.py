"""Running checks, reading their results, and keeping the evidence."""
