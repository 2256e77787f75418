"""The `acp` runtime: an agent that speaks the Agent Client Protocol."""
