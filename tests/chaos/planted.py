"""A real service with bugs patched into it, to show that a run finds them.

python -P planted.py BUG,BUG SERVICE
"""

import itertools
import runpy
import secrets
import sys
from importlib import import_module

from taskloom.lifecycle import MOVES, WORKING


def forget_receipts():
    """A manager's repeated command is taken for a new one. A worker's would strand its claims."""
    inbox = _module("writer.inbox")
    name = inbox.receipt_name

    def forgetful(sender, command):
        return name(sender, command + secrets.token_hex(4) if "-boss-" in command else command)

    inbox.receipt_name = forgetful


def drop_notes():
    """Some notes are acknowledged and never stored."""
    turn = _module("writer.decisions.turn").Turn
    emit, count = turn.emit_with_note, itertools.count()

    def forgetful(self, event_type, *arguments, **facts):
        if event_type == "task.noted" and next(count) % 5 == 0:
            return {}
        return emit(self, event_type, *arguments, **facts)

    turn.emit_with_note = forgetful


def share_claims():
    """A task that is held can be claimed."""
    claim = MOVES["task.claim"]
    MOVES["task.claim"] = claim._replace(sources=claim.sources | WORKING)


def ignore_dependencies():
    """Every dependency counts as met."""
    _module("writer.decisions.waiting").unmet_edges = lambda turn, task: {}


def miss_cancellations():
    """The board does not hear of cancelled tasks."""
    projection = _module("projector.projection")
    fold = projection.fold

    def deaf(cards, events, *rest):
        return fold(cards, [each for each in events if each.type != "task.cancelled"], *rest)

    projection.fold = deaf


BUGS = {
    plant.__name__.replace("_", "-"): (service, plant)
    for service, plant in (
        ("writer", forget_receipts),
        ("writer", drop_notes),
        ("writer", share_claims),
        ("writer", ignore_dependencies),
        ("projector", miss_cancellations),
    )
}


def _module(name):
    return import_module(f"taskloom_services.{name}")


if __name__ == "__main__":
    for service, plant in map(BUGS.get, sys.argv.pop(1).split(",")):
        if service == sys.argv[1]:
            plant()
    runpy.run_module("taskloom_services.local.serve", run_name="__main__")
