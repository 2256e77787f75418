"""Connecting a coding agent: the MCP entry in its configuration, and a section of instructions."""
