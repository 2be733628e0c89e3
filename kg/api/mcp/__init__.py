"""The MCP server: one core for standard streams and HTTP."""
