"""The secrets for an operator's own NATS, in files that TASKLOOM_SECRETS_DIR can name."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Final
from urllib.parse import SplitResult, urlsplit

import nkeys

from taskloom_services.foundation.nats_accounts import (
    SERVICES_USER,
    SYSTEM_USER,
    NatsCredentials,
    accounts_config,
)
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.files import private_folder, write_private

_URLS: Final = {SERVICES_USER: "nats_url", SYSTEM_USER: "nats_system_url"}
_SEED: Final = "nats_issuer_seed"


def provide_accounts(folder: Path, servers: Sequence[str], rotate: Collection[str]) -> str:
    """Make the secrets that are missing or to be rotated, and return the matching accounts."""
    files = {
        setting: folder / Settings.variable_for(setting).lower()
        for setting in (*_URLS.values(), _SEED)
    }
    stored = {setting: _read(path) for setting, path in files.items()}
    addresses = _parse(",".join(servers) or stored["nats_url"])
    fresh = NatsCredentials.generate()

    def kept_password(user: str) -> str:
        urls = stored[_URLS[user]]
        return (_parse(urls)[0].password or "") if urls and "passwords" not in rotate else ""

    credentials = NatsCredentials(
        services_password=kept_password(SERVICES_USER) or fresh.services_password,
        system_password=kept_password(SYSTEM_USER) or fresh.system_password,
        issuer_seed=("" if "issuer" in rotate else stored[_SEED]) or fresh.issuer_seed,
    )
    try:
        accounts = accounts_config(credentials)
    except (nkeys.NkeysError, ValueError):
        raise SetupError(f"{files[_SEED]} holds no nkey seed. Use --rotate issuer.") from None
    wanted = {
        "nats_url": _logins(addresses, SERVICES_USER, credentials.services_password),
        "nats_system_url": _logins(addresses, SYSTEM_USER, credentials.system_password),
        _SEED: credentials.issuer_seed,
    }
    private_folder(folder)
    for setting, secret in wanted.items():
        if secret != stored[setting]:
            write_private(files[setting], f"{secret}\n")
    return accounts


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace").strip() if path.exists() else ""


def _parse(urls: str) -> list[SplitResult]:
    try:
        addresses = [urlsplit(url.strip()) for url in urls.split(",")]
        if all(
            each.scheme in ("tls", "nats") and each.hostname and each.port for each in addresses
        ):
            return addresses
    except ValueError:
        pass
    raise SetupError("Name each NATS server as in --server tls://nats.example.com:4222.")


def _logins(addresses: Sequence[SplitResult], user: str, password: str) -> str:
    login = f"{user}:{password}"
    return ",".join(f"{each.scheme}://{login}@{each.netloc.split('@')[-1]}" for each in addresses)
