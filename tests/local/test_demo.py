import signal

from tests.support import eventually
from tests.support.local_server import LocalServer


def scratch_for(server: LocalServer) -> None:
    """The demo's scratch folder is made inside this home, where strays can be found."""
    server.home.mkdir()
    server.variables["TMPDIR"] = server.home


def test_the_demo_recovers_from_a_failure_and_cleans_up(server: LocalServer) -> None:
    scratch_for(server)
    server.variables["TASKLOOM_TOKEN"] = "the user's own, which the demo must not use"

    story = server.run("demo").stdout

    _, after_why = story.split("$ taskloom why release")
    explanation, ending = after_why.split("$ taskloom retry mailer", 1)
    assert "mail.env is missing" in explanation
    assert "10 completed" in ending
    assert list(server.home.iterdir()) == []
    assert server.strays() == []


async def test_an_interrupted_demo_cleans_up_too(server: LocalServer) -> None:
    scratch_for(server)
    demo = server.popen("demo")
    await eventually(lambda: any(server.home.glob("*/design.md")))

    demo.send_signal(signal.SIGTERM)

    assert "Traceback" not in demo.communicate()[1]
    assert list(server.home.iterdir()) == []
    await eventually(lambda: not server.strays())
