"""Questions about the whole code base, which need no design."""
