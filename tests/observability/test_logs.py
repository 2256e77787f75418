"""The form of log lines, and what they must not hold."""

import json
import os
import pty
import subprocess
import sys

from taskloom.tokens import Token
from taskloom_services.foundation.nats_accounts import NatsCredentials
from taskloom_services.local.child import Child
from taskloom_services.local.program import Program
from tests.support import eventually
from tests.support.environment import TASKLOOM

PROGRAM = """
import logging, sys, warnings, structlog
from taskloom_services.foundation.logs import configure_logging
configure_logging("info")
text = sys.argv[1]
structlog.get_logger().info("ours", cause=ValueError(text), lines="one\\ntwo")
warnings.warn(text)
try:
    raise OSError(text)
except OSError:
    logging.getLogger("library").exception("theirs: %s", text)
"""


def test_our_lines_and_those_of_libraries_are_json_without_secrets():
    token, seed = Token.generate("shop"), NatsCredentials.generate().issuer_seed
    text = f"{token.text} {seed} nats://me:hunter2@host postgres://db?password=hunter2 kept"

    done = subprocess.run([sys.executable, "-c", PROGRAM, text], capture_output=True, text=True)

    ours, warning, theirs = map(json.loads, done.stderr.splitlines())
    assert (ours["event"], ours["level"], ours["lines"]) == ("ours", "info", "one\ntwo")
    assert (warning["logger"], theirs["logger"]) == ("py.warnings", "library")
    assert theirs["exception"].endswith("password=[secret] kept")
    assert [each for each in (token.secret, seed, "hunter2") if each in done.stderr] == []


def test_a_terminal_gets_text():
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", buffering=0) as terminal, os.fdopen(theirs, "wb") as stderr:
        subprocess.run([sys.executable, "-c", PROGRAM, "hello"], stderr=stderr, check=True)
        first = os.read(terminal.fileno(), 1000).splitlines()[0]

    assert b"ours" in first
    assert b'"event"' not in first


async def test_serve_logs_json_also_when_it_cannot_start(stack, tmp_path):
    env = stack.env | {
        "TASKLOOM_DATABASE_URL": stack.database_url,
        "TASKLOOM_NATS_URL": stack.nats_url.replace("//", "//services:hunter2@"),
    }
    child = Child(Program("clock", [TASKLOOM, "serve", "clock"], tmp_path, env), tmp_path)
    await child.start()
    try:
        await eventually(lambda: child.log.recent)
    finally:
        await child.stop()

    lines = [json.loads(line) for line in child.log.recent]
    assert (lines[0]["service"], lines[0]["level"]) == ("clock", "warning")
    assert lines[-1]["event"] == "stopped"
    assert "hunter2" not in str(lines)
