"""Finding what would keep a profile from launching, without running its agent."""

import os
import shutil
from collections.abc import Iterator

from taskloom_services.dispatcher.credentials import CredentialError, github_app
from taskloom_services.dispatcher.git import Repository
from taskloom_services.dispatcher.git.errors import GitError
from taskloom_services.dispatcher.presets import PRESETS
from taskloom_services.dispatcher.profiles import Profile


async def faults(profile: Profile) -> list[str]:
    found = list(missing_programs(profile))
    try:
        await github_app(profile, await Repository.open(profile.repository, profile.base_branch))
    except (GitError, CredentialError) as error:
        found.append(str(error))
    return found


def missing_programs(profile: Profile) -> Iterator[str]:
    search_path = profile.session_environment().get("PATH")
    preset = PRESETS.get(profile.preset or "")
    # A wrapper may bring the agent's program with it, as a container does.
    agent = {"wrapper": profile.wrapper} if profile.wrapper else {"command": profile.command}
    # Setup may be what installs the check's program.
    helper = {"setup": profile.setup} if profile.setup else {"check": profile.check}
    for field, command in {**agent, **helper}.items():
        if command and not shutil.which(command[0], path=search_path):
            hint = preset.install_hint if preset and command == preset.command else ""
            yield f"`{field}`: {command[0]} is missing, or not executable. {hint}".strip()


def unset_variables(profile: Profile) -> list[str]:
    return [name for name in profile.environment if "*" not in name and name not in os.environ]
