"""Profiles: reading them, adding them with `init`, and checking them with `doctor`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from taskloom_services.cli.agent_profiles import add_installed_agents
from taskloom_services.dispatcher.profile_file import load_profiles
from taskloom_services.dispatcher.profiles import Profile
from taskloom_services.foundation.settings import SetupError
from tests.support.environment import TASKLOOM, clean_environment
from tests.support.shell import Shell

FIXER = '[agents.fixer]\ncommand = ["./fix.sh", "a/b"]\n'


@pytest.fixture
def config(tmp_path):
    return tmp_path / "taskloom.toml"


@pytest.fixture
def install(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    return lambda *programs: [(folder / each).touch(0o755) for each in programs]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_paths_are_relative_to_the_file_however_it_was_saved(config, tmp_path, encoding, newline):
    text = f'{FIXER}check = "make a && make b"\n[agents.fixer.github]\n'
    config.write_text(f'{text}app_id = 7\nprivate_key_file = "k.pem"', encoding, newline=newline)

    profile = load_profiles(config)["fixer"]

    assert profile.command == (str(tmp_path / "fix.sh"), "a/b")
    assert profile.check == ("sh", "-c", "make a && make b")
    assert (profile.repository, profile.github.private_key_file) == (tmp_path, tmp_path / "k.pem")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[agents.fixer]", "[agents.fixer], `command`: give a `command` or a `preset`"),
        (f"{FIXER}max_session = 2", "`max_session`: there is no such field; the nearest is"),
        (f"{FIXER}max_sessions = 0", "`max_sessions`: input should be greater than"),
        (f"{FIXER}runtime = 'docker'", "`runtime`: input should be 'process' or 'acp'"),
        (f"{FIXER}preset = 'vim'", "there is no preset 'vim'; use one of opencode,"),
        (f"{FIXER}setup = []", "`setup`: give a program"),
        (f"{FIXER}base_branch = '--orphan'", "`base_branch`"),
        (f"{FIXER}environment = 'KEY'", "`environment`: it should be a list"),
        (f"{FIXER}environment = ['TASKLOOM_TOKEN']", "leave TASKLOOM_TOKEN out"),
        (f"{FIXER}environment = ['KEY=hunter2']", "values go under `variables`"),
        (f"{FIXER}permissions.commands = ['']", "would permit every command"),
        (f"{FIXER}github.app_id = 1", "`github.private_key_file`: it is missing"),
        ("[agents.'my agent']\npreset = 'codex'", "[agents.my agent]: a name has at most"),
        ("[agents]\npreset = 'codex'", "[agents.preset]: it should be a table"),
        ("[agent.fixer]", "A profile is [agents.NAME]"),
        ("[[agents]]", "one table for each agent"),
        (f"{FIXER}{FIXER}", "line 3"),
    ],
)
def test_a_wrong_profile_is_named_with_its_file_field_and_cause(config, text, problem):
    config.write_text(text)

    with pytest.raises(SetupError, match=f"^{config}.*{re.escape(problem)}") as raised:
        load_profiles(config)
    assert "hunter2" not in str(raised.value)


def test_even_a_wildcard_never_hands_on_the_dispatchers_token():
    inherited = {"PATH": "/bin", "AWS_KEY": "a", "TASKLOOM_TOKEN": "tl.x", "COPY": "Bearer tl.x"}

    assert Profile(command="true").session_environment(inherited) == {"PATH": "/bin"}
    everything = Profile(command="true", environment=["*"]).session_environment(inherited)
    assert everything == {"PATH": "/bin", "AWS_KEY": "a"}


def test_each_opencode_session_has_a_password_of_its_own():
    profile, inherited = Profile(preset="opencode"), {"OPENCODE_SERVER_PASSWORD": ""}

    passwords = {profile.session_environment(inherited)["OPENCODE_SERVER_PASSWORD"] for _ in "ab"}

    assert len(passwords - {""}) == 2


def test_a_wrapper_goes_before_the_command_and_is_told_the_worktree():
    profile = Profile(preset="gemini", wrapper=["jail", "--bind={worktree}"])

    assert profile.command_line(Path("/w")) == ["jail", "--bind=/w", "gemini", "--acp"]


def test_the_profiles_of_the_manual_are_valid(config):
    manual = (Path(__file__).parents[2] / "docs" / "profiles.md").read_text()
    config.write_text("".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)))

    assert len(load_profiles(config)) > 2


@pytest.mark.parametrize(
    "before",
    [
        b'workspace = "shop"\n',
        b'\xef\xbb\xbf# Ours\r\n[agents.fixer]\r\ncommand = "true"  # Fast',
        b'agents = { fixer = { command = "true" } }\n',
        b'agents.fixer.command = "true"\nworkspace = "shop"\n',
    ],
)
def test_installed_agents_are_added_once_and_the_rest_is_kept(config, install, before):
    config.write_bytes(before)
    others = load_profiles(config)
    install("opencode", "claude", "npx")

    assert add_installed_agents(config) == ["opencode", "claude"]
    assert add_installed_agents(config) == []

    profiles = load_profiles(config)
    assert profiles.pop("opencode").command[:2] == ("opencode", "acp")
    assert profiles.pop("claude").command[0] == "npx"
    assert profiles == others
    assert all(word in config.read_bytes() for word in before.split())


async def test_init_adds_only_agents_that_have_no_profile(config, install, team, monkeypatch):
    monkeypatch.chdir(config.parent)
    config.write_text('[agents.writer]\npreset = "gemini"\n')
    install("gemini", "codex-acp")
    shell = Shell(team.env).setting(PATH=str(config.parent / "bin"))

    assert (await shell.json("init"))["agents"] == ["codex"]
    assert list(load_profiles(config)) == ["writer", "codex"]


def test_doctor_checks_each_profile_even_with_no_server(config, tmp_path):
    git = "git init -q && git -c user.name=A -c user.email=a@b commit -q --allow-empty -m First"
    subprocess.run(git, shell=True, cwd=tmp_path, check=True)
    config.write_text(
        f"{FIXER}"
        '[agents.good]\ncommand = ["true"]\n'
        '[agents.lost]\ncommand = ["true"]\nrepository = "gone"\n'
        '[agents.keyless]\ncommand = ["true"]\nenvironment = ["NO_SUCH_KEY"]\n'
    )

    doctor = subprocess.run(
        [TASKLOOM, "doctor", "--json"],
        cwd=tmp_path,
        env=clean_environment(TASKLOOM_HOME=tmp_path / "home"),
        capture_output=True,
    )

    checks = json.loads(doctor.stdout)["checks"]
    found = {each["check"]: f"{each['verdict']}: {each['detail']}" for each in checks}
    assert found["agent good"].startswith("ok")
    assert found["agent fixer"].startswith(f"problem: `command`: {tmp_path}/fix.sh is missing")
    assert found["agent lost"].startswith(f"problem: The repository {tmp_path}/gone does not")
    assert found["agent keyless"] == "warning: Not set in this shell: NO_SUCH_KEY."
