"""The embedded store: one SQLite file for a repository and all its worktrees."""
