"""Checking a recorded run, and saying in a few lines how it went."""

import gc
import textwrap
from collections import Counter, defaultdict
from statistics import median

from tests.chaos.checker import violations
from tests.chaos.record import Record, workspaces_in

RUN_ENDS_CLEANLY = "the_run_ends_cleanly"
EXAMPLES = 3


class Report:
    def __init__(self, folder, outcome):
        self._outcome = outcome
        self._totals = Counter()
        self.violations = defaultdict(list)
        if outcome.mishaps:
            self.violations[RUN_ENDS_CLEANLY] = outcome.mishaps
        gc.disable()  # A record is millions of objects, and has no cycles.
        for workspace in workspaces_in(folder) if outcome.recorded else ():
            self._check(Record.load(folder, workspace))

    def lines(self):
        outcome, totals = self._outcome, self._totals
        kinds = ", ".join(f"{kind} {count}" for kind, count in sorted(outcome.faults.items()))
        yield f"Faults: {outcome.faults.total():,} in {len(outcome.recoveries):,} rounds"
        yield from textwrap.wrap(
            kinds, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        yield from (f"Not done: {each}" for each in outcome.not_done)
        if outcome.recoveries:
            longest, after = max(outcome.recoveries)
            usual = median(seconds for seconds, _ in outcome.recoveries)
            yield f"Answers again after: median {usual:.1f} s, longest {longest:.1f} s ({after})"
        checked = ", ".join(f"{count:,} {name}" for name, count in totals.items())
        yield f"Checked: {checked or 'nothing, since the run did not get that far'}"
        yield f"Violations: {sum(map(len, self.violations.values())):,}"
        for promise, found in self.violations.items():
            yield f"  {promise}: {len(found):,}"
            yield from (f"    {example}" for example in found[:EXAMPLES])

    def _check(self, record):
        replies = [entry["reply"] for entry in record.journal if entry["reply"]]
        self._totals.update(
            commands=len(replies),
            refusals=sum(not reply["ok"] for reply in replies),
            events=len(record.events),
            tasks=len(record.tasks),
            sessions=len(record.sessions),
        )
        for promise, found in violations(record).items():
            self.violations[promise] += [f"{record.workspace}: {each}" for each in found]
