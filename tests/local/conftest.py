from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.local_server import LocalServer


@pytest.fixture
def server(tmp_path: Path) -> Iterator[LocalServer]:
    """An empty home, with nothing running."""
    with closing(LocalServer(tmp_path / "home", tmp_path)) as local:
        yield local


@pytest.fixture(scope="module")
def running(tmp_path_factory: pytest.TempPathFactory) -> Iterator[LocalServer]:
    """A server for a module's tests, in a home whose path is as awkward as can be."""
    folder = tmp_path_factory.mktemp("running")
    home = folder.joinpath("""it's a "home" $for é""", *["long" * 50] * 6)
    with closing(LocalServer(home, folder)) as local:
        local.up()
        yield local
