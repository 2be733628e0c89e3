"""The outside world: git, the work tree and the place where state is kept."""
