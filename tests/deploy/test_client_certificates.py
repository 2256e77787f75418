"""Servers that ask for a certificate too."""

from contextlib import closing

import pytest

from taskloom import Client
from taskloom.errors import Unavailable
from taskloom_services.foundation.schema import migrate
from taskloom_services.foundation.settings import Settings
from tests.deploy.native import NATS, Native, Process
from tests.support import eventually
from tests.support.environment import TASKLOOM
from tests.support.local_server import LocalServer


async def test_up_serves_https_on_a_nats_that_asks_for_certificates(operator, servers, monkeypatch):
    for holder in ("nats", "gateway", "client"):
        await operator.run("./certificate.sh", "secrets", holder, "localhost", "127.0.0.1")
    nats = Process("nats", ["nats-server", "--config", "/etc/nats.conf"], {}, {})
    native = Native(operator.root / "run", [nats])
    address = f"tls://localhost:{native.port('nats', NATS)}"
    accounts = await operator.run(TASKLOOM, "nats-accounts", "secrets", "--server", address)
    config = (operator.deploy / "nats/nats.conf").read_text()
    nats.environment = {"NATS_CERT": "/etc/nats.crt", "NATS_KEY": "/etc/nats.key"}
    nats.files = {f"/etc/{each.name}": each.read_text() for each in operator.secrets.iterdir()} | {
        "/etc/accounts.conf": accounts,
        "/etc/nats.conf": config.replace("tls {", 'tls {\nverify: true\nca_file: "/etc/ca.crt"'),
    }
    nats.hosts = ["localhost"]
    relative = {
        "TASKLOOM_SECRETS_DIR": "secrets",
        "TASKLOOM_CA_FILE": "secrets/ca.crt",
        "TASKLOOM_CLIENT_CERT_FILE": "secrets/client.crt",
        "TASKLOOM_CLIENT_KEY_FILE": "secrets/client.key",
        "TASKLOOM_TLS_CERT_FILE": "secrets/gateway.crt",
        "TASKLOOM_TLS_KEY_FILE": "secrets/gateway.key",
    }
    server = LocalServer(operator.root / "home", operator.deploy, variables=relative)
    async with native.running(), servers.database() as database_url:
        await eventually(lambda: "Server is ready" in "".join(native.children["nats"].log.recent))
        (operator.secrets / "taskloom_database_url").write_text(database_url)
        with closing(server):
            assert server.up()["url"].startswith("https://")
            server.run("add", "With a certificate")
            assert server.json("work", "--until-done", "--", "true")["counts"]["completed"] == 1

            monkeypatch.setenv("TASKLOOM_CA_FILE", str(operator.secrets / "ca.crt"))
            with pytest.raises(Unavailable, match="TASKLOOM_CLIENT_CERT_FILE"):
                async with Client.connect(address, server.connection["token"]):
                    pass


async def test_tls_is_never_given_up_for_a_server_that_offers_none(stack):
    with pytest.raises(Unavailable, match="Check that it speaks TLS"):
        async with Client.connect(stack.nats_url.replace("nats:", "tls:"), stack.token):
            pass


async def test_a_backup_unlocks_the_key_of_its_client_certificate(outside_postgres):
    async with outside_postgres() as operator:
        url, authority = operator.variables["DATABASE_URL"], operator.variables["DATABASE_CA"]
        await migrate(Settings(database_url=url))
        await operator.run("./certificate.sh", authority.parent, "client", "localhost")
        key = authority.with_name("client.key")
        lock = ("-aes256", "-passout", "pass:open sesame", "-out", "locked.key")
        await operator.run("openssl", "pkey", "-in", key, *lock)
        (operator.deploy / "locked.key").chmod(0o600)
        url += f"?sslmode=verify-full&sslrootcert={authority}&sslcert={key.with_suffix('.crt')}"
        url += "&sslkey=locked.key&sslpassword=open%20sesame"

        await operator.run(TASKLOOM, "backup", "saved", TASKLOOM_DATABASE_URL=url)

    assert (operator.deploy / "saved").read_bytes().startswith(b"PGDMP")
