"""Messages that could not be read, and commands that the server failed on."""

from typing import IO

import click

from taskloom.errors import InvalidCommand
from taskloom_services.cli import EXIT_REFUSED, layout, output, phrases
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json, Lines


@output.command("taskloom dead-letters --json")
@click.option("-n", "--limit", type=int, default=50, metavar="N", help="At most this many.")
def dead_letters(limit: int) -> None:
    """List unreadable messages, and commands that the server failed on."""
    result = Gateway().query("dead_letter.list", limit=limit)
    output.show(result, _letters)
    if result["dead_letters"]:
        output.advise("Next: `taskloom dead-letter show ID`, then `replay` or `discard`.")
    else:
        output.advise("There are no dead letters.")


@click.group()
def dead_letter() -> None:
    """Show, replay or discard a dead letter."""


@dead_letter.command(cls=output.Command, epilog="taskloom dead-letter show 5f0c1b2a9d3e4f67")
@click.argument("letter", metavar="ID")
def show(letter: str) -> None:
    """Print its body."""
    result = Gateway().query("dead_letter.get", letter=letter)
    output.show(result, lambda shown: shown["body"].split("\n"))
    if not result["whole"]:
        output.advise("The message was longer. Only its start was kept.")


@dead_letter.command(
    cls=output.Command, epilog="taskloom dead-letter replay 5f0c1b2a9d3e4f67 --body fixed.json"
)
@click.argument("letter", metavar="ID")
@click.option("--body", type=click.File("rb"), help="A corrected message. - is standard input.")
@click.pass_context
def replay(ctx: click.Context, letter: str, body: IO[bytes] | None) -> None:
    """Send it to the writer again, as the key that first sent it."""
    try:
        corrected = body.read().decode("utf-8-sig") if body else None
    except UnicodeDecodeError as error:
        raise InvalidCommand(f"--body is not UTF-8: {error}.", "Save it as UTF-8.") from None
    result = Gateway().query("dead_letter.replay", letter=letter, body=corrected)
    output.show(result, _outcomes)
    if not all(reply["ok"] for reply in result["replies"]):
        ctx.exit(EXIT_REFUSED)


@dead_letter.command(cls=output.Command, epilog="taskloom dead-letter discard 5f0c1b2a9d3e4f67")
@click.argument("letter", metavar="ID")
def discard(letter: str) -> None:
    """Delete it."""
    gateway = Gateway()
    gateway.query("dead_letter.get", letter=letter)  # So that a mistyped id is refused.
    result = gateway.query("dead_letter.discard", letter=letter)
    output.show(result, lambda _: [output.success(f"Discarded {letter}.")])


def _letters(shown: Json) -> Lines:
    for letter in shown["dead_letters"]:
        size, when = phrases.count(letter["size"], "byte"), phrases.when(letter["received_at"])
        about = f"from {letter['key']}, {size}, {when}"
        if letter["replayed_by"]:
            about += f", replayed by {letter['replayed_by']}"
        yield f"{output.bold(letter['id'])} {output.dim(about)}"
        yield from layout.prose(letter["reason"])
        yield from layout.prose(letter["excerpt"], indent="    ")


def _outcomes(shown: Json) -> Lines:
    for reply in shown["replies"]:
        if reply["ok"]:
            yield output.success(f"{reply['id']} is applied.")
        else:
            yield f"{reply['id']}: {reply['error']['code']}: {reply['error']['message']}"
