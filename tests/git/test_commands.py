import os

from taskloom_services.dispatcher.git import run_command
from taskloom_services.foundation.processes.command import TAIL_BYTES
from taskloom_services.foundation.processes.identity import Identity


async def run(script, folder, seconds=30, **variables):
    environment = {"PATH": os.environ["PATH"], **variables}
    return await run_command(["sh", "-c", script], folder, environment, seconds)


async def test_a_failure_gives_the_end_of_its_output_without_secrets(tmp_path):
    outcome = await run("seq 99999; echo $API_KEY >&2; exit 3", tmp_path, API_KEY="s3cret-value")

    assert (outcome.passed, outcome.ending) == (False, "The command exited with status 3.")
    assert outcome.output.endswith("99999\n[secret]")
    assert len(outcome.output) <= TAIL_BYTES + 1


async def test_a_command_that_passes_leaves_no_process_behind(tmp_path):
    outcome = await run("sleep 60 & echo $!", tmp_path)

    assert outcome.passed
    assert Identity.of(int(outcome.output)) is None


async def test_a_command_that_runs_too_long_fails(tmp_path):
    outcome = await run("exec sleep 60", tmp_path, seconds=0.01)

    assert (outcome.passed, str(outcome)) == (False, "The command was stopped after 0.01 seconds.")


async def test_a_missing_program_is_named(tmp_path):
    outcome = await run_command(["./absent"], tmp_path, {}, 30)

    assert not outcome.passed
    assert "Cannot run ./absent" in outcome.ending
