"""The repository credential: none for a local repository, and an App's token for GitHub.

    app = await github_app(profile, repository)         # checked; None without a `github` table
    credential = Credential(folder)                     # one for each launch; does nothing yet
    await credential.issue(app)                         # only with an app
    credential.remote(app)                              # for the Worktree
    credential.environment(app)                         # for the agent, and setup and check
    await credential.renew(app)                         # at least once in RENEW_EVERY_SECONDS
    await credential.revoke()                           # needs no profile; harmless with no token

Every operation may be repeated, also after a kill. A failure is a `CredentialError`.
"""

from taskloom_services.dispatcher.credentials.app import GitHubApp
from taskloom_services.dispatcher.credentials.configuration import github_app
from taskloom_services.dispatcher.credentials.credential import RENEW_EVERY_SECONDS, Credential
from taskloom_services.dispatcher.credentials.errors import CredentialError

__all__ = ["RENEW_EVERY_SECONDS", "Credential", "CredentialError", "GitHubApp", "github_app"]
