"""The session host: one small process that owns one agent, and outlives the dispatcher.

The dispatcher needs only `handle.py` and the types in `facts.py`. A host knows nothing of launches
or leases: it reports facts in its folder, and the dispatcher records them.
"""
