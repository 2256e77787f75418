"""One launch's tokens, kept in files that only their owner can read."""

import asyncio
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Final

import msgspec

from taskloom_services.dispatcher.credentials import github
from taskloom_services.dispatcher.credentials.app import GitHubApp
from taskloom_services.dispatcher.git import Remote
from taskloom_services.foundation.files import replace_file
from taskloom_services.foundation.locks import locked

RENEW_BEFORE_SECONDS: Final = 15 * 60
RENEW_EVERY_SECONDS: Final = 60


class _Issued(msgspec.Struct):
    api_url: str
    clone_url: str
    read_only: bool
    token: github.Token


@dataclass(frozen=True)
class Credential:
    folder: Path
    """The launch's own, and outside its worktree."""

    async def issue(self, app: GitHubApp, *, read_only: bool = False) -> None:
        """Have a token with a good while left, minting one only if need be."""
        # A mint that is given up half way leaves a token that nobody can revoke.
        await asyncio.shield(self._refresh(app, read_only))

    async def renew(self, app: GitHubApp) -> None:
        """Replace a token that is near its end. Cheap otherwise, and nothing once it is revoked."""
        await asyncio.shield(self._refresh(app, None))

    async def revoke(self) -> None:
        """End every token that is still live. Each is forgotten only once GitHub has ended it."""
        if not self.folder.exists():
            return
        async with locked(self._lock):
            self._answer.unlink(missing_ok=True)
            issued = self._load()
            while issued:
                if issued[0].token.seconds_left > -RENEW_BEFORE_SECONDS:  # Our clock may be ahead.
                    await github.revoke(issued[0].api_url, issued[0].token)
                self._store(issued := issued[1:])

    def environment(self, app: GitHubApp) -> dict[str, str]:
        """Variables, none of them secret, with which git finds the current token for that URL."""
        answer = shlex.quote(str(self._answer.absolute()))
        helper = f'!f() {{ test "$1" != get || cat {answer}; }}; f'
        # The empty value drops the user's own helpers, one of which might store the token.
        settings = [
            (f"credential.{url}.helper", value)
            for url in (app.clone_url, app.clone_url.removesuffix(".git"))
            for value in ("", helper)
        ]
        variables = {"GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables

    def remote(self, app: GitHubApp) -> Remote:
        """Over HTTPS, even if the checkout's own remote uses SSH."""
        return Remote(app.clone_url, self.environment(app))

    async def _refresh(self, app: GitHubApp, read_only: bool | None) -> None:
        async with locked(self._lock):
            issued = self._load()
            if read_only is None:
                if not issued or not self._answer.exists():
                    return
                read_only = issued[-1].read_only
            if not issued or not _serves(issued[-1], app, read_only):
                token = await github.mint(app, read_only=read_only)
                # The old one stays listed and live, since a push may be using it just now.
                issued.append(_Issued(app.api_url, app.clone_url, read_only, token))
                self._store(issued)
            answer = f"username=x-access-token\npassword={issued[-1].token.token}\n"
            if not self._answer.exists() or self._answer.read_text() != answer:
                replace_file(self._answer, answer)

    def _load(self) -> list[_Issued]:
        try:
            return msgspec.json.decode(self._ledger.read_bytes(), type=list[_Issued])
        except FileNotFoundError:
            return []

    def _store(self, issued: list[_Issued]) -> None:
        if issued:
            replace_file(self._ledger, msgspec.json.encode(issued).decode(), durable=True)
        else:
            self._ledger.unlink()

    @property
    def _ledger(self) -> Path:
        return self.folder / "github-tokens.json"

    @property
    def _answer(self) -> Path:
        return self.folder / "git-credential"

    @property
    def _lock(self) -> Path:
        return self.folder / "credential.lock"


def _serves(issued: _Issued, app: GitHubApp, read_only: bool) -> bool:
    same_use = (issued.clone_url, issued.read_only) == (app.clone_url, read_only)
    return same_use and issued.token.seconds_left > RENEW_BEFORE_SECONDS
