"""Secrets come from files, and stay out of the places that other users can read."""

import json
import stat
import sys

import pytest
from playwright.async_api import expect

from taskloom_services.foundation.settings import SetupError
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.local.backups.tools import Tools
from taskloom_services.local.program import Program, run_to_end
from taskloom_services.local.settings import LocalSettings
from tests.support.browser import chromium
from tests.support.environment import TASKLOOM
from tests.support.shell import Shell

SERVERS = "--server tls://a.example.com:4222 --server tls://b.example.com:4222"


@pytest.fixture
def secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("TASKLOOM_SECRETS_DIR", str(tmp_path))
    return tmp_path


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_setting_comes_from_its_file_unless_its_variable_is_set(secrets, monkeypatch):
    (secrets / "taskloom_database_url").write_text("postgresql://from-file\n")
    (secrets / "taskloom_nats_url").write_text("nats://from-file")
    (secrets / "taskloom_oidc_client_secret").write_text("hush\n")
    monkeypatch.setenv("TASKLOOM_NATS_URL", "nats://from-variable")
    for name in ("ISSUER", "AUDIENCE", "ROLE_CLAIM"):
        monkeypatch.setenv(f"TASKLOOM_OIDC_{name}", "https://id.example.com")

    settings = LocalSettings.from_environment()

    assert settings.dsn == "postgresql://from-file"
    assert settings.nats_servers == ["nats://from-variable"]
    assert SignOnSettings.from_environment().client_secret.get_secret_value() == "hush"


@pytest.mark.parametrize(
    ("variable", "value", "complaint"),
    [
        ("SECRETS_DIR", "missing", "TASKLOOM_SECRETS_DIR is .*missing, which is not a folder"),
        ("SECRETS_DIR", "blank", "TASKLOOM_DATABASE_URL is not valid: .*its file is empty"),
        ("TLS_KEY_FILE", "text", "it needs TASKLOOM_TLS_CERT_FILE"),
        ("TLS_CERT_FILE", "missing", "TASKLOOM_TLS_CERT_FILE .*No such file"),
        ("TLS_CERT_FILE", "text", "TASKLOOM_TLS_CERT_FILE .*cannot be used"),
        ("CA_FILE", "text", "TASKLOOM_CA_FILE .*cannot be used"),
        ("CLIENT_CERT_FILE", "missing", "TASKLOOM_CLIENT_CERT_FILE .*No such file"),
        ("CLIENT_KEY_FILE", "text", "TASKLOOM_CLIENT_CERT_FILE is not set"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, monkeypatch, variable, value, complaint):
    (tmp_path / "text").write_text("Not PEM")
    (tmp_path / "blank").mkdir()
    (tmp_path / "blank/taskloom_database_url").write_text("\n")
    monkeypatch.setenv(f"TASKLOOM_{variable}", str(tmp_path / value))

    with pytest.raises(SetupError, match=complaint):
        LocalSettings.from_environment()


async def test_an_empty_or_missing_token_file_never_falls_back_on_the_local_admin(stack, tmp_path):
    shell = Shell(stack.env | {"TASKLOOM_TOKEN_FILE": str(tmp_path / "token")})

    assert "No such file" in await shell.refused("whoami")
    (tmp_path / "token").touch()
    assert "empty" in await shell.refused("whoami")


async def test_the_accounts_match_private_files_and_are_the_same_next_time(secrets):
    accounts = await Shell({}).ok(f"nats-accounts {secrets} {SERVERS}")
    written = contents(secrets)
    settings = LocalSettings.from_environment()

    assert settings.client_nats_url == "tls://a.example.com:4222,tls://b.example.com:4222"
    assert settings.nats_servers[1].split(":")[2].partition("@")[0] in accounts
    assert settings.nats_issuer_seed.get_secret_value() not in accounts
    assert {mode(path) for path in secrets.iterdir()} == {0o600}
    assert await Shell({}).ok(f"nats-accounts {secrets}") == accounts
    assert contents(secrets) == written


@pytest.mark.parametrize(
    ("option", "changed", "same_accounts"),
    [
        ("--rotate passwords", {"taskloom_nats_url", "taskloom_nats_system_url"}, False),
        ("--rotate issuer", {"taskloom_nats_issuer_seed"}, False),
        ("--server tls://[::1]:4222", {"taskloom_nats_url", "taskloom_nats_system_url"}, True),
    ],
)
async def test_only_what_is_asked_for_changes(tmp_path, option, changed, same_accounts):
    accounts = await Shell({}).ok(f"nats-accounts {tmp_path} {SERVERS}")
    before = contents(tmp_path)

    again = await Shell({}).ok(f"nats-accounts {tmp_path} {option}")

    assert {name for name, text in contents(tmp_path).items() if text != before[name]} == changed
    assert (again == accounts) is same_accounts


@pytest.mark.parametrize("option", ["", "--server nats.example.com", "--server tls://a:port"])
async def test_nothing_is_written_without_the_address_of_a_server(tmp_path, option):
    assert "--server tls://" in await Shell({}).refused(f"nats-accounts {tmp_path} {option}")
    assert contents(tmp_path) == {}


async def test_a_damaged_seed_is_not_replaced_unasked(tmp_path):
    (tmp_path / "taskloom_nats_issuer_seed").write_text("SAnot")

    assert "--rotate issuer" in await Shell({}).refused(f"nats-accounts {tmp_path} {SERVERS}")
    assert contents(tmp_path) == {"taskloom_nats_issuer_seed": "SAnot"}


def recorder(path):
    """A program that notes its command line."""
    script = f"import json, sys; open({f'{path}.json'!r}, 'w').write(json.dumps(sys.argv))"
    path.write_text(f"#!{sys.executable}\n{script}\n")
    path.chmod(0o755)
    return lambda: json.loads(path.with_suffix(".json").read_text())


async def test_no_password_of_the_database_is_on_a_tools_command_line(tmp_path):
    command_line = recorder(tmp_path / "pg_dump")

    await Tools(tmp_path).run("pg_dump", url="postgres://u:hush@h/d?sslpassword=hush&sslkey=k")

    assert command_line()[1:] == ["--dbname=postgresql://u@h/d?sslkey=k", "--no-password"]


async def test_the_browser_is_signed_in_without_the_link_on_its_command_line(stack, tmp_path):
    command_line = recorder(tmp_path / "browser")
    environment = stack.env | {"BROWSER": str(tmp_path / "browser")}
    opening = Program("open", [TASKLOOM, "open"], tmp_path, environment)

    link = await run_to_end(opening)

    _, address = command_line()
    assert link.partition("code=")[2] not in address
    assert mode(stack.home / "sign-in.html") == 0o600
    async with chromium() as browser:
        page = await browser.new_page()
        await page.goto(address, wait_until="commit")
        await expect(page.get_by_role("heading", name="Needs you")).to_be_visible(timeout=30_000)
