"""Streaming the transcript entries that a commit has stored."""

from collections.abc import Iterable

from nats.aio.client import Client

from taskloom import limits, subjects
from taskloom.messages import json_array, split_by_size
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.writer.decisions.ledger import Administration, Transcript


async def stream_transcripts(
    nats: Client, workspace: str, changes: Iterable[Administration]
) -> None:
    for change in changes:
        if isinstance(change, Transcript):
            subject = subjects.transcript(workspace, change.session)
            for group in split_by_size(
                change.entries.values(), page_bytes(nats), limits.PAGE_ITEMS
            ):
                await nats.publish(subject, json_array(group))
