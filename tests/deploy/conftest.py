import contextlib

import pytest

from tests.deploy.manual import Operator
from tests.deploy.native import Native, Process


@pytest.fixture(scope="session")
async def outside_postgres(tmp_path_factory):
    """Gives an operator a database that is reached by TLS, under an authority of its own."""
    provider = Operator(tmp_path_factory.mktemp("provider"))
    await provider.run("./certificate.sh", "secrets", "postgres", "127.0.0.1")
    files = {f"/run/{each.name}": each.read_text() for each in provider.secrets.iterdir()}
    command = [
        *("postgres", "--ssl=on", "--ssl_ca_file=/run/ca.crt"),
        *("--ssl_cert_file=/run/postgres.crt", "--ssl_key_file=/run/postgres.key"),
    ]
    native = Native(provider.root / "run", [Process("postgres", command, {}, files)])
    async with native.postgres() as servers:

        @contextlib.asynccontextmanager
        async def operator_with_database():
            async with servers.database() as url:
                variables = {
                    "DATABASE_URL": url.partition("?")[0],
                    "DATABASE_CA": provider.secrets / "ca.crt",
                }
                yield Operator(tmp_path_factory.mktemp("operator"), variables)

        yield operator_with_database


@pytest.fixture
def operator(tmp_path):
    return Operator(tmp_path)
