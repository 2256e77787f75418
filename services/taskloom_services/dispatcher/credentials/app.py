"""A GitHub App, and the one repository that it is used for."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

import jwt

from taskloom_services.dispatcher.credentials.errors import CredentialError
from taskloom_services.foundation.addresses import is_tamper_proof

CLOCK_DRIFT_SECONDS: Final = 60
#: GitHub refuses an expiry over ten minutes ahead of its own clock.
JWT_SECONDS: Final = 600 - CLOCK_DRIFT_SECONDS

_REPOSITORY: Final = re.compile(r"[\w-]+/(?!\.\.?$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class GitHubApp:
    app_id: str
    private_key: Path
    """The PEM file."""
    repository: str
    """`owner/name`."""
    api_url: str = "https://api.github.com"
    """For GitHub Enterprise Server, `https://HOST/api/v3`."""
    installation_id: int | None = None
    """Looked up from the repository if it is not given."""

    @property
    def clone_url(self) -> str:
        api = urlsplit(self.api_url)
        host = api.netloc if api.path.strip("/") else api.netloc.removeprefix("api.")
        return f"{api.scheme}://{host}/{self.repository}.git"

    def sign(self) -> str:
        """The JWT with which the App asks for a token."""
        self._check_addresses()
        now = int(time.time())
        claims = {"iat": now - CLOCK_DRIFT_SECONDS, "exp": now + JWT_SECONDS, "iss": self.app_id}
        try:
            return jwt.encode(claims, self.private_key.read_bytes(), "RS256")
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            problem = "is not an RSA private key in PEM form"
        raise CredentialError(
            f"The GitHub App's key {self.private_key} {problem}. The App's settings give one."
        )

    def _check_addresses(self) -> None:
        if not _REPOSITORY.fullmatch(self.repository):
            raise CredentialError(f"Write the GitHub repository {self.repository!r} as owner/name.")
        if not is_tamper_proof(self.api_url) or "@" in self.api_url:
            raise CredentialError("GitHub's `api_url` must be an https address with no password.")
