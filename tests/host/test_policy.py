import pytest

from taskloom_services.dispatcher.host.acp.policy import permits
from taskloom_services.dispatcher.host.facts import Policy

POLICY = Policy([["pytest"], ["git", "commit"], ["cat"]])


@pytest.fixture
def worktree(tmp_path):
    folder = tmp_path / "worktree"
    (folder / "src").mkdir(parents=True)
    (tmp_path / "outside").touch()
    (folder / "link").symlink_to(tmp_path)
    (folder / "src" / "up").symlink_to(tmp_path)
    (folder / "dangling").symlink_to(tmp_path / "new")
    (folder / "hard").hardlink_to(tmp_path / "outside")
    return folder


def shell(command, **more):
    return {"kind": "execute", "rawInput": {"command": command, **more}}


def edit(*paths):
    return {"kind": "edit", "locations": [{"path": path} for path in paths]}


@pytest.mark.parametrize(
    "call",
    [
        shell("pytest"),
        shell("pytest -x tests/test_a.py::test_b --tb=short", workdir="src"),
        shell("git commit -m 'Fix a; b (and $c)'"),
        shell('git commit -m "Fix it && test it"'),
        shell(["bash", "-lc", "pytest -q"]),
        shell(["cat", "a file"]),
        edit("a.py", "src/../new/b.py"),
        {"kind": "read", "rawInput": {"file_path": "src/a.py"}},
        {"kind": "other", "title": "mcp__taskloom__claim_task"},
        {"kind": "other", "title": "claim_task (taskloom MCP Server)"},
    ],
    ids=str,
)
def test_work_inside_the_worktree_is_permitted(worktree, call):
    assert permits(POLICY, worktree, call)


@pytest.mark.parametrize(
    "command",
    [
        *(f"pytest {joint} id" for joint in (";", "&&", "||", "|", "&", "\n", "\r", ">", "<")),
        *("pytest $(id)", "pytest `id`", 'pytest "$(id)"', "pytest <(id)", "pytest $HOME"),
        *("pytest \\'; id #'", "pytest 'unclosed", "X=1 pytest", "pytest-watch", "./pytest"),
        *("git push", "git -c core.editor=id commit", "", ["bash", "-lc", "pytest; id"]),
        *("cat ../outside", "cat link/outside", "cat /outside", "cat ~/a", "cat l*/outside"),
        *("pytest --basetemp=../x", "pytest -c../x", "pytest -qc/x", "cat {..,a}/outside"),
    ],
    ids=str,
)
def test_a_command_that_does_more_than_the_list_allows_is_not_permitted(worktree, command):
    assert not permits(POLICY, worktree, shell(command))


@pytest.mark.parametrize(
    "call",
    [
        *map(edit, ["../outside", "link/outside", "link/../x", "dangling", "hard", ".git", "a\0"]),
        edit("../worktree-two/a"),
        edit("a.py", "../outside"),
        edit(),
        edit("a.py") | {"rawInput": {"files": [{"movePath": "../outside"}]}},
        edit("a.py") | {"content": [{"type": "diff", "path": "../outside", "newText": ""}]},
        shell("pytest", cwd=".."),
        shell("cat up/outside", workdir="src"),
        shell("pytest", env={"PYTEST_PLUGINS": "x"}),
        shell("id") | {"title": "mcp__taskloom__claim_task"},
        {"kind": "fetch", "rawInput": {"url": "https://example.com"}},
        {"kind": "other", "title": "mcp__mail__send"},
    ],
    ids=str,
)
def test_a_request_that_may_reach_outside_is_not_permitted(worktree, call):
    assert not permits(POLICY, worktree, call)
