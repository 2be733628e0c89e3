"""What is done with language servers: install, probe, ask and audit."""
