"""What goes wrong in one run. Each seed has its own mix, since one fault can mask another."""

from collections import Counter
from enum import StrEnum
from unittest.mock import patch

from taskloom_services.writer import batch, inbox, lane, receipts, store
from taskloom_services.writer.decisions import ready

LONGEST_DELAY_SECONDS = 6


class Fault(StrEnum):
    LOSS = "a message is lost"
    REPEAT = "a message is repeated"
    DELAY = "a message is late"
    STREAM_LOSS = "the stream of commands is deleted"
    CRASH = "a process is killed"
    CRASH_AT_WORK = "a dispatcher is killed in the middle of a step"
    PAUSE = "a process is paused"
    CUT = "a connection to Postgres is cut"
    SLOW_STATEMENT = "a statement is slow"
    REFUSED_COMMIT = "Postgres refuses a commit"
    CHORE = "git or a profile's command fails"
    WHIM = "an agent does something else than finish"
    STOP = "a dispatcher is stopped"
    SLEEP = "the wall clock jumps"


#: The highest chance of each, at every point where it can happen.
_CHANCES = {
    Fault.LOSS: 0.1,
    Fault.REPEAT: 0.2,
    Fault.DELAY: 0.1,
    Fault.STREAM_LOSS: 0.01,
    Fault.CRASH: 0.01,
    Fault.CRASH_AT_WORK: 0.08,
    Fault.PAUSE: 0.002,
    Fault.CUT: 0.01,
    Fault.SLOW_STATEMENT: 0.2,
    Fault.REFUSED_COMMIT: 0.05,
    Fault.CHORE: 0.2,
    Fault.WHIM: 0.6,
    Fault.STOP: 0.15,
    Fault.SLEEP: 0.1,
}
_STALLING = (Fault.LOSS, Fault.DELAY, Fault.CRASH, Fault.PAUSE, Fault.CUT)

#: Values that make a small run meet the bounds which otherwise take a heavy load.
_TIGHT_BOUNDS = (
    (batch, "LONG_LOOKS", 3),
    (batch, "REPLY_BYTES", 2000),
    (inbox, "BATCH_BYTES", (300, 600)),
    (lane, "DECIDE_AHEAD_BYTES", 1),
    (lane, "IDLE_SECONDS", 0.3),
    (ready, "READ_AHEAD", 0),
    (receipts, "REMEMBERED", 5),
    (store, "CACHE_BYTES", 10_000),
)


class Faults:
    def __init__(self, random, note):
        self._random, self._note = random, note
        self.chances = {
            # Mostly low: under too many faults, nothing gets far enough to go wrong.
            fault: most * random.random() ** (3 if fault in _STALLING else 1)
            for fault, most in _CHANCES.items()
            if random.random() < 0.7
        }
        self.tight_bounds = [
            patch.object(*bound) for bound in _TIGHT_BOUNDS if random.random() < 0.5
        ]
        self.raging = False
        self.struck = Counter()

    def strikes(self, fault, where):
        if not self.raging or self._random.random() >= self.chances.get(fault, 0):
            return False
        self.struck[fault] += 1
        self._note(f"{fault}: {where}")
        return True

    def latency(self, fault, longest, where):
        """A millisecond or so, unless the fault strikes."""
        return self._random.uniform(0.0001, longest if self.strikes(fault, where) else 0.002)
