"""The steps of "Keeping cards right" in docs/dashboard.md, as any follower would write them."""

import json

from taskloom.overview import PASSING_FIELDS, LiveCard
from taskloom.wire import to_json

BLANK = json.loads(to_json(LiveCard(id="", title="", updated_at="")))


def follow(cards, event):
    if not event["type"].startswith("task."):
        return
    data, name = event["data"], event["subject"]
    if name in cards or "priority" in data:
        card = cards.setdefault(name, BLANK | {"id": name})
        card |= {field: BLANK[field] for field in PASSING_FIELDS}
        card |= {field: value for field, value in data.items() if field in BLANK}
    for status, listed in (("pending", "unblocked_tasks"), ("blocked", "blocked_tasks")):
        for other in data.get(listed, ()):
            cards[other]["status"] = status
    if data["status"] in ("completed", "cancelled"):
        cards.pop(name, None)  # As in a snapshot that was taken later.


def assert_right(card, task):
    expected = json.loads(to_json(LiveCard.of(task))) | {"updated_at": ""}
    # These follow with the task's own event, which the resolver has yet to send.
    owed = () if task.status_logged else ("version", "assignee")
    assert card | {field: expected[field] for field in owed} == expected
