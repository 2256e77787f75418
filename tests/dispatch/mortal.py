"""The real `taskloom` command, whose dispatcher kills itself at the points that it is told.

    python -P mortal.py FOLDER dispatch

A point is "<agent> <step> <delivery> <moment>". Each one that is passed is added to FOLDER/passed.
If FOLDER/fatal has a file of that name, the file goes, and then the process.
"""

import contextlib
import os
import signal
import sys
from contextvars import ContextVar
from pathlib import Path

from taskloom_services.cli import main
from taskloom_services.dispatcher import steps
from taskloom_services.dispatcher.credentials import Credential
from taskloom_services.dispatcher.docket import Docket
from taskloom_services.dispatcher.driver import Driver
from taskloom_services.dispatcher.git import Remote, Worktree
from taskloom_services.dispatcher.host import handle
from taskloom_services.dispatcher.workplace import Workplace

#: What a step does outside before its last act, so that a kill there leaves it half done.
PARTS = [
    (Credential, "issue"),
    (Workplace, "prepare"),
    (steps, "run_command"),
    (handle, "spawn_host"),
    (handle.Host, "end_turn"),
    (handle.Host, "close"),
    (Remote, "push"),
    (Worktree, "remove"),
]

folder = Path(sys.argv.pop(1))
current_step = ContextVar("current_step", default=None)


def reach(moment):
    if current_step.get() is None:
        return
    point = f"{current_step.get()} {moment}"
    with (folder / "passed").open("a") as passed:
        print(point, file=passed)
    with contextlib.suppress(FileNotFoundError):
        (folder / "fatal" / point).unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def naming_the_step(take):
    async def wrapped(driver, step):
        launch = driver._docket.launch
        delivery = launch.delivery.id if launch.delivery else 0
        earlier = current_step.set(f"{launch.agent} {step} {delivery}")
        await take(driver, step)
        current_step.reset(earlier)

    return wrapped


def watching_records(send):
    async def wrapped(docket, command, **fields):
        result = await send(docket, command, **fields)
        if command == "launch.record":
            reach("recorded")
        return result

    return wrapped


def between(before, function, after):
    async def wrapped(*arguments, **options):
        if before:
            reach(before)
        result = await function(*arguments, **options)
        reach(after)
        return result

    return wrapped


Driver._take = naming_the_step(Driver._take)
Docket.send = watching_records(Docket.send)
for step, action in steps.ACTIONS.items():
    steps.ACTIONS[step] = action._replace(run=between("reserved", action.run, "acted"))
for owner, name in PARTS:
    # Only there has something been done, the host's folder, that no other point comes after.
    before = f"before-{name}" if name == "spawn_host" else None
    setattr(owner, name, between(before, getattr(owner, name), f"after-{name}"))
sys.exit(main())
