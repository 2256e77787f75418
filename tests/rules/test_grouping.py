"""The order in which messages that came at once are decided."""

from taskloom.subjects import Sender
from taskloom_services.writer.inbox import alike_together, read_items


def message(client, *verbs):
    requests = [{"id": f"{client} {verb}", "type": f"task.{verb}", "task": "a"} for verb in verbs]
    return read_items(Sender("default", "key", client), requests, is_array=True)


def test_like_goes_next_to_like_but_each_sender_keeps_its_order():
    messages = [
        message("ada", "claim"),
        message("lin", "start"),
        message("lin", "claim", "complete"),
        [],
        message("max", "claim"),
    ]

    order = [item.id for item in alike_together(messages)]

    assert order == ["ada claim", "max claim", "lin start", "lin claim", "lin complete"]
