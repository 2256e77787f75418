"""A tour that runs the real commands against a scratch server and repository."""

import contextlib
import shlex
import signal
import sys
import tempfile
from pathlib import Path

from taskloom_services.cli import output
from taskloom_services.cli.stage import Stage


@output.command("taskloom demo")
def demo() -> None:
    """Watch agents finish an example plan, in a scratch repository.

    The agents are scripts, so it needs no API key. On a terminal it keeps the dashboard up until
    Enter or Ctrl-C. It touches none of your data, and leaves nothing running.
    """
    from taskloom_services.local.control import stop
    from taskloom_services.local.home import Home

    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="taskloom-demo-") as scratch:
        stage = Stage(Path(scratch))
        try:
            stage.furnish()
            _finish_a_project(stage)
            _begin_another(stage)
            if sys.stdin.isatty() and output.on_terminal():
                _linger(stage)
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            stop(Home(stage.home))
    output.advise("\nThe scratch server is gone. Start your own with `taskloom up --detach`.")


def _finish_a_project(stage: Stage) -> None:
    stage.tell("Start the server, and the two agents of taskloom.toml.")
    stage.run("up --detach --dispatch --port 0")
    stage.tell("Apply a plan. Its tasks depend on each other.")
    stage.run("plan plans/password-reset.yaml")
    stage.run("graph password-reset")
    stage.tell("Assign all of it. Each task gets a worktree, a check and an agent's review.")
    stage.run("assign password-reset coder --reviewer critic")
    stage.tell("Follow one. Its reviewer rejects it, and the same session fixes it.")
    stage.run("logs schema --follow --no-prompts")
    stage.run("diff schema")
    stage.run("show schema")
    stage.tell("Another has failed. Ask what holds the release up.")
    stage.run("wait mailer")
    stage.run("why release")
    stage.tell("Give the agent what it lacked, and try again.")
    stage.run("note mailer 'The relay is mail.example.com.'")
    stage.run("retry mailer --keep-assignment")
    stage.tell("The agents finish the rest. Merge their branches into the checkout.")
    stage.run("wait password-reset")
    stage.run("land password-reset")


def _begin_another(stage: Stage) -> None:
    stage.tell("Now a slower project, for you to watch and to review.")
    stage.run("plan plans/audit-log.yaml")
    stage.run("assign audit-log coder --reviewer critic")
    stage.run("wait events --status in_progress")
    stage.run("agents")
    stage.run("board", is_result=True)
    stage.tell("Sign in to the dashboard.")
    stage.run("open --no-browser")


def _linger(stage: Stage) -> None:
    repository, home = shlex.quote(str(stage.repository)), shlex.quote(str(stage.home))
    output.advise(
        f"\nTo try commands in another terminal:\n  cd {repository}\n  export TASKLOOM_HOME={home}"
        "\n\nThe agents are at work. Enter or Ctrl-C ends the demo."
    )
    with contextlib.suppress(KeyboardInterrupt):
        sys.stdin.readline()
