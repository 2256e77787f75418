"""The rules of session dispatch.

The lifecycle's own decisions know almost nothing of sessions. After each of them, `follow` makes
the launches of every changed task agree with what the task now is.
"""
