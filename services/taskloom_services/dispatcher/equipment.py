"""The profiles of a taskloom.toml, checked and ready to launch from."""

from pathlib import Path
from typing import NamedTuple

from taskloom.connection import CONFIG_FILE, find_config
from taskloom_services.dispatcher.credentials import CredentialError, GitHubApp, github_app
from taskloom_services.dispatcher.git import GitError, Repository
from taskloom_services.dispatcher.profile_checks import missing_programs
from taskloom_services.dispatcher.profile_file import load_profiles
from taskloom_services.dispatcher.profiles import Profile
from taskloom_services.foundation.settings import SetupError


class Equipment(NamedTuple):
    profile: Profile
    repository: Repository
    app: GitHubApp | None


def config_file(named: Path | None) -> Path:
    path = named or find_config()
    if path is None:
        raise SetupError(f"There is no {CONFIG_FILE} here. `taskloom init` writes one.")
    return path.absolute()


async def equip(config: Path) -> dict[str, Equipment]:
    """By agent. Whatever would fail every launch is named now, all of it at once."""
    profiles = load_profiles(config)
    if not profiles:
        raise SetupError(f"{config} has no profile. Add an [agents.NAME] table with a `command`.")
    equipment, problems = {}, []
    for name, profile in profiles.items():
        faults = list(missing_programs(profile))
        try:
            repository = await Repository.open(profile.repository, profile.base_branch)
            equipment[name] = Equipment(profile, repository, await github_app(profile, repository))
        except (GitError, CredentialError) as error:
            faults.append(str(error))
        problems += [f"{config}: in [agents.{name}]: {fault}" for fault in faults]
    if problems:
        raise SetupError("\n".join(problems))
    return equipment
