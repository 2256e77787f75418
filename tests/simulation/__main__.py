"""Run many seeds, or replay one: `python -m tests.simulation --help`."""

import contextlib
import sys
import traceback
from collections import Counter

import click

from tests.simulation.world import Failed, World


@click.command()
@click.option("--seed", default=0, help="The first seed.")
@click.option("--count", default=1, help="How many seeds to run. Ctrl-C ends it sooner.")
@click.option("--trace", is_flag=True, help="Print every fault and event, and the traceback.")
def main(seed, count, trace):
    totals, failed = Counter(seeds=0, commands=0, faults=0), []
    with contextlib.suppress(KeyboardInterrupt):
        for world in map(World, range(seed, seed + count)):
            if not _passes(world, trace):
                failed.append(world.seed)
            commands = sum(len(tables.receipts) for tables in world.postgres.workspaces.values())
            totals.update(seeds=1, commands=commands, faults=world.faults.struck.total())
    print(*(f"{name}: {number}" for name, number in totals.items()), f"failed: {failed}", sep=", ")
    sys.exit(bool(failed))


def _passes(world, trace):
    report = None
    try:
        world.run()
    except Failed as failure:
        report = "".join(traceback.format_exception(failure)) if trace else str(failure)
    if trace:
        print(*world.trace, sep="\n")
    if report:
        print(report, flush=True)
    return report is None


main()
