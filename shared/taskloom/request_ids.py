"""The ids that our own clients give their requests."""

import time


def rising_id(unique: str) -> str:
    """Ids that rise spare the writer a search for each one's receipt.

    That holds only while all clients of a key begin theirs the same way.
    """
    return f"{time.time_ns() // 1_000_000:x}{unique}"
