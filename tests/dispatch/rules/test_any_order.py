"""Managers, sessions, the clock and a dispatcher that fails or dies, in any order."""

import contextlib
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from taskloom import Refusal
from taskloom.launch import Purpose
from tests.dispatch.rules.shop import Shop

TASKS = ("a", "b")


def manager(verb, **fields):
    return lambda shop, task, _: shop.send(verb, task, **fields)


def session(verb):
    return lambda shop, task, launch: launch and launch.key and shop.send(verb, task, by=launch)


def reporting(**facts):
    return lambda shop, _, launch: launch and shop.report(launch, **facts)


def stepping(**outcome):
    return lambda shop, _, launch: launch and launch.due and shop.step(launch, **outcome)


MOVES = {
    **{verb: manager(verb) for verb in ("cancel", "reactivate", "block", "unblock", "reject")},
    **{verb: manager(verb, keep_assignment=True) for verb in ("release", "retry", "reopen")},
    **{f"assign {actor}": manager("assign", actor=actor) for actor in ("fixer", "critic", None)},
    **{f"own {verb}": session(verb) for verb in ("complete", "block", "fail", "reject", "approve")},
    "approve": manager("approve"),
    "abandon": manager("launch.abandon"),
    "resend": manager("delivery.retry", resend=True),
    "die": reporting(ended="Killed"),
    "stop": reporting(ended="Stopped", interrupted=True),
    "ask": reporting(permissions=[{"id": "1", "text": "May I?"}]),
    "fall silent": lambda shop, _, launch: launch and launch.delivery and shop.end_turn(launch),
    "step": stepping(),
    "fail a step": stepping(error="It broke"),
    "reserve and crash": lambda shop, _, launch: launch and launch.due and shop.reserve(launch),
    "work": lambda shop, task, _: begin(shop, task),
    "hand in": lambda shop, task, _: hand_in(shop, task),
    "wait": lambda shop, task, _: shop.tick(task, after=3000),
    "restart": lambda shop, *_: shop.evict(),
}


def begin(shop, task):
    shop.work_off(task)
    session("claim")(shop, task, shop[task].dispatch.current(Purpose.WORK))


def hand_in(shop, task):
    with contextlib.suppress(Refusal):
        begin(shop, task)
    session("complete")(shop, task, shop[task].dispatch.current(Purpose.WORK))


def check_safety(shop):
    launches = [launch for task in TASKS for launch in shop[task].launches]
    sessions = Counter((one.task, one.purpose) for one in launches if one.key and not one.is_over)
    assert max(sessions.values(), default=0) <= 1
    for launch in launches:
        assert not launch.key or (shop.key_of(launch).revoked_at is None) == launch.is_open
    for name, agent in shop.ledger.agents.items():
        active = [one for one in launches if one.agent == name and one.active_since]
        assert agent.stations["here"].running == len(active) <= 1


@settings(max_examples=300, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(sorted(MOVES)), st.sampled_from(TASKS), st.integers(0, 2)),
        min_size=10,
        max_size=50,
    )
)
def test_a_task_never_has_two_sessions_and_everything_can_be_cleaned_up(moves):
    shop = Shop()
    shop.register("fixer", max_sessions=1, has_check=True)
    shop.register("critic", max_sessions=1)
    shop.add("a", reviewer="critic")
    shop.add("b", depends_on=["a"], review_required=False)

    for move, task, choice in moves:
        unsettled = [one for one in shop[task].launches if one.state != "settled"]
        with contextlib.suppress(Refusal):
            MOVES[move](shop, task, unsettled[choice % len(unsettled)] if unsettled else None)
        check_safety(shop)
    for task in TASKS:
        with contextlib.suppress(Refusal):
            shop.send("cancel", task)
        shop.tick(task, after=3600)
    shop.work_off(*TASKS)

    assert {launch.state for task in TASKS for launch in shop[task].launches} <= {"settled"}
    assert [shop[task].dispatch.alert for task in TASKS] == [None, None]
    assert {agent.in_review for agent in shop.ledger.agents.values()} == {0}
