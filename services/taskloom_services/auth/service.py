"""The auth service's entry point."""

import asyncio

import nkeys

from taskloom_services.auth.callout import answer_callouts
from taskloom_services.auth.claims import Issuer
from taskloom_services.auth.revocation import disconnect_revoked_keys
from taskloom_services.foundation.concurrency import together
from taskloom_services.foundation.runtime import Runtime, log
from taskloom_services.foundation.settings import SetupError


async def run(runtime: Runtime) -> None:
    seed, system_url = runtime.settings.nats_issuer_seed, runtime.settings.nats_system_url
    if seed is None:
        log.warning("TASKLOOM_NATS_ISSUER_SEED is not set, so NATS does not check tokens")
        await asyncio.Future()
        return
    jobs = [answer_callouts(runtime, _issuer(seed.get_secret_value()))]
    if system_url is None:
        log.warning("TASKLOOM_NATS_SYSTEM_URL is not set, so revoked keys listen until they expire")
    else:
        jobs.append(disconnect_revoked_keys(runtime, system_url.get_secret_value()))
    await together(*jobs)


def _issuer(seed: str) -> Issuer:
    try:
        return Issuer(seed)
    except (nkeys.NkeysError, ValueError):
        raise SetupError(
            "TASKLOOM_NATS_ISSUER_SEED is not an nkey seed. It must be that of the account key "
            "which `auth_callout` names as its issuer."
        ) from None
