"""Questions out. Each answer is a function of a GraphReader."""
