"""What an operator needs beside `taskloom serve`: the accounts of NATS, and a way in."""

from pathlib import Path

import click

from taskloom.errors import Refusal
from taskloom.subjects import FIRST_WORKSPACE
from taskloom_services.cli import output
from taskloom_services.cli.keys import credential
from taskloom_services.cli.setup_errors import refusing_setup_errors


@output.command(
    "taskloom nats-accounts secrets --server tls://nats.example.com:4222",
    "taskloom nats-accounts secrets --rotate passwords --output secrets/accounts.conf",
    name="nats-accounts",
)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--server",
    "servers",
    multiple=True,
    metavar="URL",
    help="A NATS server, as the services reach it. The default is those in FOLDER.",
)
@click.option(
    "--rotate",
    multiple=True,
    type=click.Choice(["passwords", "issuer"]),
    help="Replace this secret with a new one.",
)
@click.option(
    "--output",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the accounts to this file, with mode 600, instead of printing them.",
)
def nats_accounts(
    folder: Path, servers: tuple[str, ...], rotate: tuple[str, ...], file: Path | None
) -> None:
    """Print the accounts for your own NATS to include. They hold passwords.

    The matching secrets go into FOLDER, for TASKLOOM_SECRETS_DIR. Those already there are kept, so
    running it again prints the same.
    """
    from taskloom_services.local.files import write_private
    from taskloom_services.local.nats_secrets import provide_accounts

    if file and file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a regular file.", "Leave --output out to print the accounts.")
    try:
        with refusing_setup_errors():
            accounts = provide_accounts(folder, servers, rotate)
        if file:
            write_private(file, accounts)
    except OSError as error:
        raise Refusal(f"Cannot use {error.filename or folder}: {error.strerror}.") from error
    if file:
        output.show({"file": str(file)}, lambda shown: [output.success(f"Wrote {shown['file']}.")])
    else:
        output.show({"accounts": accounts}, lambda _: accounts.splitlines())


@output.command("taskloom admin-token", "taskloom admin-token --workspace shop", name="admin-token")
@click.option(
    "--workspace", metavar="NAME", default=FIRST_WORKSPACE, show_default=True, help="Whose admin."
)
@click.option(
    "--actor", metavar="NAME", default="admin", show_default=True, help="The person who holds it."
)
def admin_token(workspace: str, actor: str) -> None:
    """Make a new admin key without having one, and print its token.

    It takes the services' TASKLOOM_NATS_URL instead of a token, and a writer must be running. Older
    keys go on working until you revoke them.
    """
    import asyncio

    from taskloom_services.local.admin import new_admin
    from taskloom_services.local.settings import LocalSettings

    with refusing_setup_errors():
        token = asyncio.run(new_admin(LocalSettings.from_environment(), workspace, actor))
    output.show(credential(token), lambda shown: [shown["token"]])
    output.advise(f"This is the key {token.key}. Its token is shown only this once.")
