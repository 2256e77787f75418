"""Each bug is put into the real code, and some seed must find it for the right reason."""

import itertools
from functools import partial
from unittest.mock import patch

import pytest

from taskloom import limits
from taskloom.lifecycle import HELD
from taskloom_services.clock import service as clock
from taskloom_services.dispatcher import steps
from taskloom_services.writer import batch, inbox, mail
from taskloom_services.writer.decisions import checks
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.sessions import inputs
from taskloom_services.writer.lane import Lane
from taskloom_services.writer.receipts import Receipts
from taskloom_services.writer.store import Store
from tests.simulation import promises
from tests.simulation.world import Failed, World

SEEDS_TRIED = 60


def around(owner, name, wrapper):
    """`wrapper` gets the real function before its arguments."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *arguments: wrapper(real, *arguments))


def receipts_never_match():
    copies = itertools.count()
    return around(inbox, "receipt_name", lambda real, *names: f"{real(*names)}.{next(copies)}")


def receipts_are_not_looked_up_after_a_restart():
    async def nothing_yet(_receipts, sender):
        return inbox.receipt_name(sender, "")

    return patch.object(Receipts, "_read_highest", nothing_yet)


def the_reply_goes_before_the_commit():
    async def land(real, lane, decided, commit):
        for item, reply in decided.answers:
            await lane._answer(item, reply)
        await real(lane, decided, commit)

    return around(Lane, "_land", land)


def the_cache_outlives_a_refused_commit():
    return patch.object(Store, "forget", lambda _: None)


def a_held_task_can_be_claimed():
    def check(real, task, move):
        return None if move == "task.claim" and task.status in HELD else real(task, move)

    return around(checks, "_check_status", check)


def a_projects_dependencies_do_not_hold_its_tasks():
    return patch.object(limits, "INHERITED_WAITS", 0)


def a_session_is_not_given_a_new_dependencys_work():
    return patch.object(inputs, "left_behind", lambda _: [])


def a_repeated_start_makes_a_new_session():
    async def start(place, reservation):
        if place.host:
            await place.host.remove()
        return await steps.start(place, reservation)

    return patch.dict(steps.ACTIONS, start=steps.Action(start, is_long=True))


def an_unknown_key_passes_for_the_servers():
    def caller(real, ledger, item):
        is_known = ledger.keys.get(item.envelope.sender.key)
        return real(ledger, item) if is_known else batch._SYSTEM_KEY

    return around(batch, "_caller", caller)


def a_reply_goes_to_the_first_workspace():
    def send(real, nats, sender, replies, *, is_array):
        return real(nats, sender._replace(workspace="default"), replies, is_array=is_array)

    return patch.object(mail, "send_replies", partial(send, mail.send_replies))


def the_clock_sends_nothing():
    return patch.object(clock, "TASKS_AT_ONCE", 0)


def projects_never_roll_up():
    return patch.object(Record, "roll_up_is_due", False)


BUGS = {
    receipts_never_match: promises.ONCE,
    receipts_are_not_looked_up_after_a_restart: promises.ONCE,
    the_reply_goes_before_the_commit: promises.ONCE,
    the_cache_outlives_a_refused_commit: promises.NO_GAPS,
    a_held_task_can_be_claimed: promises.ONE_HOLDER,
    a_projects_dependencies_do_not_hold_its_tasks: promises.IN_ORDER,
    a_session_is_not_given_a_new_dependencys_work: promises.IN_ORDER,
    a_repeated_start_makes_a_new_session: promises.ONE_SESSION,
    an_unknown_key_passes_for_the_servers: promises.SEALED,
    a_reply_goes_to_the_first_workspace: promises.SEALED,
    the_clock_sends_nothing: promises.PROGRESS,
    projects_never_roll_up: promises.PROGRESS,
}


def failures(plant):
    for seed in range(SEEDS_TRIED):
        try:
            with plant():
                World(seed).run()
        except Failed as failure:
            yield seed, failure


@pytest.mark.parametrize("plant", BUGS, ids=lambda plant: plant.__name__)
def test_a_planted_bug_is_caught(plant):
    # A bug may break several promises, and a run ends at the first.
    others = []
    for _, failure in failures(plant):
        if getattr(failure.cause, "promise", None) == BUGS[plant]:
            return
        others.append(failure)

    pytest.fail(f"No seed broke {BUGS[plant]!r}. Other failures: {others[:1]}")


def test_a_failure_says_how_to_replay_it_and_the_replay_fails_the_same_way():
    seed, failure = next(failures(receipts_never_match))

    with receipts_never_match(), pytest.raises(Failed) as replayed:
        World(seed).run()

    assert f"python -m tests.simulation --seed {seed} --trace" in str(failure)
    assert str(replayed.value) == str(failure)
