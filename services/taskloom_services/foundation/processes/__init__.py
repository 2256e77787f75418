"""Running programs of other people, and leaving nothing of them behind."""
