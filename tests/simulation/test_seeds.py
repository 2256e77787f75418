"""A few seeds of the simulation. `python -m tests.simulation` runs more."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from tests.simulation.faults import Fault
from tests.simulation.world import World

SEEDS = range(12)


@pytest.fixture(scope="module")
def runs():
    return [World(seed).run() for seed in SEEDS]


def test_every_promise_holds_under_faults(runs):
    assert [world.trace[-1].split(maxsplit=1)[1] for world in runs] == ["all is done"] * len(SEEDS)


def test_the_seeds_meet_every_fault_and_most_of_what_can_happen_to_a_task(runs):
    struck = sum((world.faults.struck for world in runs), Counter())
    tables = [each for world in runs for each in world.postgres.workspaces.values()]
    logged = {event["type"].removeprefix("task.") for each in tables for event in each.events}

    assert set(struck) == set(Fault)
    assert logged >= {"released", "rejected", "retried", "reopened", "overdue", "stuck", "checked"}


def test_a_seed_replays_step_for_step_in_another_process(runs, pytestconfig):
    replay = subprocess.run(
        [sys.executable, "-m", "tests.simulation", "--seed", "3", "--trace"],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    )

    assert replay.stdout.splitlines()[:-1] == runs[3].trace != runs[4].trace
