"""Real processes under load and faults, and a checker of what they did: `make chaos`.

`run.py` tells the whole story. `faults.py` and `stories.py` are what happens in it, and
`checker.py` is what must hold afterwards.
"""
