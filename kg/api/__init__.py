"""The CLI, MCP, GraphQL and HTTP surfaces. They translate and hold no logic."""
