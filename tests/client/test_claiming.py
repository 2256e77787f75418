"""A claim that waits outside the writer, against replies that come late."""

from types import SimpleNamespace

from taskloom import claiming

PROVISIONAL = {"ok": True, "result": {"tasks": [], "provisional": True}}
WON = {"ok": True, "result": {"tasks": [{"id": "job"}]}}


async def test_a_late_empty_answer_is_not_taken_for_the_last_one(loom):
    replies = iter([PROVISIONAL] * 3 + [WON])
    sent = []

    async def command(request):
        sent.append(request)
        return next(replies)

    real = loom._link
    link = SimpleNamespace(
        closed=None, timeout=1, nats=real.nats, sender=real.sender, command=command
    )

    assert await claiming.claim_next(link, {"id": "1", "wait_seconds": 1e-9}) == WON
    assert {request["id"] for request in sent} == {"1"}


async def test_a_late_empty_answer_is_not_taken_for_that_of_a_withdrawal():
    replies = iter([PROVISIONAL, WON])

    async def command(request):
        return next(replies)

    assert await claiming.take_back(SimpleNamespace(command=command), {"id": "1"}) == WON
