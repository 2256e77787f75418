"""From a profile's `github` table to an App that has been checked."""

import asyncio
import re
from typing import Final

from taskloom_services.dispatcher.credentials.app import GitHubApp
from taskloom_services.dispatcher.credentials.errors import CredentialError
from taskloom_services.dispatcher.git import Repository
from taskloom_services.dispatcher.profiles import Profile

_URL_OR_SCP_ADDRESS: Final = re.compile(r"(?:\w+://[^/]+/|[^/:]+:)([\w-]+/[\w.-]+?)(?:\.git)?/?")


async def github_app(profile: Profile, repository: Repository) -> GitHubApp | None:
    """Finds, without the network, what would fail every launch."""
    if (table := profile.github) is None:
        return None
    name = table.repository or await _name_on_github(repository, profile.remote or "origin")
    app = GitHubApp(
        table.app_id, table.private_key_file, name, table.api_url, table.installation_id
    )
    await asyncio.to_thread(app.sign)
    return app


async def _name_on_github(repository: Repository, remote: str) -> str:
    address = await repository.git("config", "--default=", "--get", f"remote.{remote}.url")
    if found := _URL_OR_SCP_ADDRESS.fullmatch(address or remote):
        return found[1]
    raise CredentialError(
        f"The remote of {repository.git.folder} does not name a GitHub repository. "
        'Set `repository = "owner/name"` in the profile\'s `github` table.'
    )
