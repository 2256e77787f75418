"""Opening the dashboard."""

import os
import sys

import click

from taskloom_services.cli import output
from taskloom_services.cli.gateway import Gateway


@output.command("taskloom open", "taskloom open --no-browser", name="open")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def open_dashboard(no_browser: bool) -> None:
    """Open the dashboard, with a link that signs you in once."""
    link = Gateway().sign_in_link()
    output.show(link, lambda shown: [shown["url"]])
    if not no_browser and not output.wants_json() and _has_desktop():
        import webbrowser

        webbrowser.open(link["url"])
    else:
        output.advise("The link works once, and only for a few minutes.")


def _has_desktop() -> bool:
    """Without one, a text browser would take the terminal over and use the link up."""
    named = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    return named or sys.platform == "darwin"
