"""Taskloom and its peers, timed side by side. `make bench` runs them."""
