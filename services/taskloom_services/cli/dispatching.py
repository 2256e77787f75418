"""Running this machine's agents for a server."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from taskloom_services.cli import output
from taskloom_services.cli.setup_errors import refusing_setup_errors
from taskloom_services.local import DISPATCHER

if TYPE_CHECKING:
    from taskloom_services.dispatcher.office import Office


@output.command("taskloom dispatch", "taskloom dispatch --config ~/agents/taskloom.toml")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The profiles, instead of the nearest taskloom.toml.",
)
def dispatch(config: Path | None) -> None:
    """Launch this machine's agents for the tasks that are assigned to them.

    For a shared server, set TASKLOOM_URL, and TASKLOOM_TOKEN to a key with the dispatcher role.
    Ctrl-C ends the sessions and commits their edits. Their tasks are launched again next time.
    """
    from taskloom_services.dispatcher import standalone
    from taskloom_services.foundation.logs import configure_logging
    from taskloom_services.foundation.monitoring.settings import MonitoringSettings
    from taskloom_services.local.process import run_until_signalled

    with refusing_setup_errors():
        settings = MonitoringSettings.from_environment()
        configure_logging(settings.log_level, settings.log_format)
        run_until_signalled({DISPATCHER: standalone.dispatch(config, _announce)}, settings)


def _announce(office: "Office") -> None:
    agents, desk = list(office.equipment), office.desk
    line = output.success(f"Dispatching {', '.join(agents)} for {desk.workspace}, as {desk.id}.")
    result = {"dispatcher": desk.id, "workspace": desk.workspace, "agents": agents}
    output.show(result, lambda _: [line], streaming=True)
    output.advise(f"Ctrl-C stops it. Next: `taskloom assign ID {agents[0]}`.")
