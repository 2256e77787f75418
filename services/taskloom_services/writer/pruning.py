"""Deleting what is kept only for a time. The event log is the record, and is never pruned."""

import asyncio
from datetime import timedelta
from typing import Final, NoReturn

from taskloom import limits
from taskloom_services.foundation.database import Pool, sql

PRUNE_SECONDS: Final = 60
#: An hour more than is promised, and than a command can stay in the stream.
RECEIPT_AGE: Final = timedelta(hours=limits.RECEIPT_HOURS + 1)

# Each deletes a little of what is older than its argument, and says how much.
_RECEIPTS: Final = sql("writer", "prune_receipts")
_TRANSCRIPTS: Final = sql("writer", "prune_transcripts")


async def keep_pruning(pool: Pool, transcript_days: int) -> NoReturn:
    ages = {_RECEIPTS: RECEIPT_AGE}
    if transcript_days:
        ages[_TRANSCRIPTS] = timedelta(days=transcript_days)
    while True:
        for statement, age in ages.items():
            while await pool.fetchval(statement, age):
                pass
        await asyncio.sleep(PRUNE_SECONDS)
