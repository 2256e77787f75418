"""Opening the dashboard."""

import html
import os
import sys
from pathlib import Path
from typing import Final

import click

from taskloom import connection
from taskloom.errors import Refusal
from taskloom_services.cli import output
from taskloom_services.cli.gateway import Gateway

_FORWARDING: Final = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>Taskloom</title>
<a href="{url}">Open the dashboard</a>
"""


@output.command("taskloom open", "taskloom open --no-browser", name="open")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def open_dashboard(no_browser: bool) -> None:
    """Open the dashboard, with a link that signs you in once."""
    link = Gateway().sign_in_link()
    output.show(link, lambda shown: [shown["url"]])
    if not no_browser and not output.wants_json() and _has_desktop():
        import webbrowser

        webbrowser.open(_forwarding_page(link["url"]).as_uri())
    else:
        output.advise("The link works once, and only for a few minutes.")


def _forwarding_page(url: str) -> Path:
    """Any user can read the browser's command line, and could use the link first."""
    from taskloom_services.local.files import private_folder, write_private

    page = connection.home() / "sign-in.html"
    try:
        private_folder(page.parent)
        write_private(page, _FORWARDING.format(url=html.escape(url)))
    except OSError as error:
        raise Refusal(f"Cannot write {page}: {error.strerror}.", "Open the link above.") from None
    return page


def _has_desktop() -> bool:
    """Without one, a text browser would take the terminal over and use the link up."""
    named = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    return named or sys.platform == "darwin"
