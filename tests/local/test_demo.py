import os
import pty
import re
import signal
import subprocess
from pathlib import Path

from tests.support import eventually
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.local_server import LocalServer

STORY = (
    "Store only a hash",
    "The reviewer is right",
    "+    token_hash",
    "Check passed",
    "mailer failed",
    "Landed ",
    "in_progress  coder",
    "/auth/link?code=",
)


def scratch_for(server: LocalServer) -> None:
    """The demo's scratch folder is made inside this home, where strays can be found."""
    server.home.mkdir()
    server.variables["TMPDIR"] = server.home


def test_the_demo_shows_the_whole_path_and_cleans_up(server: LocalServer) -> None:
    scratch_for(server)
    server.variables["TASKLOOM_TOKEN"] = "the user's own, which the demo must not use"
    server.variables["GIT_DIR"] = server.folder / "the user's own repository"

    story = server.run("demo").stdout

    assert re.search(".*".join(map(re.escape, STORY)), story, re.DOTALL), story
    assert list(server.home.iterdir()) == []
    assert server.strays() == []


def test_on_a_terminal_it_serves_with_agents_at_work_until_enter(server: LocalServer) -> None:
    scratch_for(server)
    ours, theirs = pty.openpty()
    environment = clean_environment(**server.variables)
    demo = subprocess.Popen(
        [TASKLOOM, "demo"], env=environment, stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    with demo, os.fdopen(ours, "r+b", buffering=0) as terminal:
        try:
            shown = b""
            while b"Enter or Ctrl-C" not in shown:
                shown += terminal.read(4096)
            home = Path(re.findall(r"TASKLOOM_HOME=([^\s\x1b]+)", shown.decode())[0])
            board = LocalServer(home, server.folder).json("board")
        finally:
            terminal.write(b"\n")
            demo.wait()

    assert (demo.returncode, bool(board["active"])) == (0, True)
    assert (list(server.home.iterdir()), server.strays()) == ([], [])


async def test_an_interrupted_demo_cleans_up_too(server: LocalServer) -> None:
    scratch_for(server)
    demo = server.popen("demo")
    await eventually(lambda: any(server.home.glob("*/repository/.git/refs/heads/taskloom")))

    demo.send_signal(signal.SIGTERM)

    assert "Traceback" not in demo.communicate()[1]
    assert list(server.home.iterdir()) == []
    await eventually(lambda: not server.strays())
