"""The repository credential: none for a local repository, and an App's token for GitHub.

    credential = Credential(folder)                     # one for each launch; does nothing yet
    await credential.issue(app)                         # only with a GitHubApp in the profile
    Remote(app.clone_url, credential.environment(app))  # and the same variables for the agent
    await credential.renew(app)                         # at least once in RENEW_EVERY_SECONDS
    await credential.revoke()                           # needs no profile; harmless with no token

Every operation may be repeated, also after a kill. A failure is a `CredentialError`.
"""

from taskloom_services.dispatcher.credentials.app import GitHubApp
from taskloom_services.dispatcher.credentials.credential import RENEW_EVERY_SECONDS, Credential
from taskloom_services.dispatcher.credentials.errors import CredentialError

__all__ = ["RENEW_EVERY_SECONDS", "Credential", "CredentialError", "GitHubApp"]
