"""A run of real services with bugs patched into them fails, and names each broken promise."""

import pytest

from tests.chaos.planted import BUGS

BREAKS = {
    "forget-receipts": "nothing_is_applied_twice",
    "drop-notes": "nothing_acknowledged_is_lost",
    "share-claims": "a_task_has_one_holder",
    "ignore-dependencies": "nothing_starts_before_its_dependencies",
    "miss-cancellations": "the_board_agrees_with_the_tasks",
}


@pytest.fixture(scope="module")
def buggy_run(chaos):
    done, _ = chaos("--seed=1", "--faults=0", "--commands=2000", plant=BUGS)
    return done


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_the_running_code_is_caught(buggy_run, bug):
    assert buggy_run.returncode == 1
    assert f"  {BREAKS[bug]}: " in buggy_run.stdout, buggy_run.stdout + buggy_run.stderr
