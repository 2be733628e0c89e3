"""What has effects outside the state folder."""
