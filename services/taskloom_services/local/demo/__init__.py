"""The plan that `taskloom demo` runs, and the worker that stands in for a coding agent."""
