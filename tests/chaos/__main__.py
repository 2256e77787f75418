"""The command line of `make chaos`."""

import asyncio
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click

from taskloom_services.foundation.concurrency import never_lose_cancellations
from tests.chaos.disk import keep_mounts_private
from tests.chaos.faults import FAULTS
from tests.chaos.planted import BUGS
from tests.chaos.report import Report
from tests.chaos.run import Options, run


@click.command(context_settings={"show_default": True})
@click.option("--seed", type=int, help="Deals the faults and the stories. The default is random.")
@click.option("--faults", type=click.IntRange(0), default=208, help="How many faults to strike.")
@click.option("--commands", type=click.IntRange(0), default=1_000_000, help="The least to send.")
@click.option("--only", type=click.Choice(FAULTS), multiple=True, help="Strike only these kinds.")
@click.option("--plant", type=click.Choice(BUGS), multiple=True, help="Patch this bug in.")
@click.option("--patience", type=float, default=180, help="Seconds that one step may take.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="A new folder for the logs and the record. Else they are kept only after a violation.",
)
def main(seed, faults, commands, only, plant, patience, keep):
    """Run real servers and services under load and faults, then check what they did."""
    if keep and keep.exists():
        raise click.BadParameter(f"{keep} exists already.", param_hint="--keep")
    seed = random.randrange(10**6) if seed is None else seed
    options = Options(seed, faults, commands, list(only or FAULTS), list(plant), patience)
    may_mount = keep_mounts_private()
    folder = keep or Path(tempfile.mkdtemp(prefix="taskloom-chaos-")).resolve()
    (folder / "home").mkdir(parents=True)
    click.echo(f"Seed {seed}. Follow it in {folder / 'timeline.log'}.")
    began = time.monotonic()
    never_lose_cancellations()
    outcome = asyncio.run(run(folder, options, may_mount))
    ran = time.monotonic()
    report = Report(folder, outcome)
    click.echo("\n".join(report.lines()))
    click.echo(f"Took: {ran - began:.0f} s to run, {time.monotonic() - ran:.0f} s to check")
    if report.violations:
        sys.exit(f"The logs and the record are in {folder}.")
    if not keep:
        shutil.rmtree(folder)


main(prog_name="python -m tests.chaos")
