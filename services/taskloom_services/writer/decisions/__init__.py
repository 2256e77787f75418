"""The rules, as functions of a ledger, a command and the time.

Nothing here awaits, reads a clock or invents an id. A decision that needs a row that is not loaded
raises `Missing`; the caller loads it and decides again.
"""
