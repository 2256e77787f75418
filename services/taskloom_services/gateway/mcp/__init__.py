"""The MCP server. Its tools map to commands and queries, and hold no rule."""
