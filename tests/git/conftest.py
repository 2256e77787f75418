import pytest

from tests.git.machine import Machine
from tests.support.repositories import new_repository


@pytest.fixture(autouse=True)
def git_that_knows_nobody(tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))


@pytest.fixture
async def machine(tmp_path, git_that_knows_nobody):
    return await Machine.at(new_repository(tmp_path / "checkout"))
