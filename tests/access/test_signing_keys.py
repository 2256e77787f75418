import asyncio
import contextlib
import math

import pytest
from structlog.testing import capture_logs

from taskloom.errors import Unavailable
from taskloom_services.gateway.sso import signing_keys
from taskloom_services.gateway.sso.signing_keys import SigningKeys
from tests.access.provider import new_key
from tests.support import eventually


async def test_many_unknown_keys_share_one_fetch_whose_failure_names_the_cause(provider):
    async with contextlib.aclosing(SigningKeys(f"{provider.issuer}/")) as keys:
        with capture_logs() as logs:
            lookups = (keys.named(str(number)) for number in range(50))
            outcomes = await asyncio.gather(*lookups, return_exceptions=True)

    assert set(map(type, outcomes)) == {Unavailable}
    assert [f"must be exactly {provider.issuer}" in entry["cause"] for entry in logs] == [True]


async def test_kept_keys_are_refreshed_with_age_and_not_trusted_for_ever(provider, monkeypatch):
    monkeypatch.setattr(signing_keys, "FETCH_PAUSE_SECONDS", 0)
    withdrawn, current = provider.keys[0], new_key()

    async with contextlib.aclosing(SigningKeys(provider.issuer)) as keys:

        async def has_dropped_it():
            return not await keys.named(withdrawn["kid"])

        assert await keys.named(withdrawn["kid"])
        await provider.stop()
        with monkeypatch.context() as later:
            later.setattr(signing_keys, "TRUSTED_SECONDS", -math.inf)
            with pytest.raises(Unavailable):
                await keys.named(withdrawn["kid"])
        await provider.start(current)
        monkeypatch.setattr(signing_keys, "REFRESH_AFTER_SECONDS", -math.inf)
        await eventually(has_dropped_it)
