"""A dispatcher whose server has trouble of its own."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from taskloom.errors import Forbidden, Internal
from taskloom_services.dispatcher import dispatch
from taskloom_services.dispatcher.desk import Desk
from taskloom_services.dispatcher.equipment import Equipment
from taskloom_services.dispatcher.office import Office
from taskloom_services.dispatcher.profiles import Profile


async def test_it_outlasts_an_internal_error_and_stops_only_at_a_real_refusal(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(dispatch, "HEARTBEAT_SECONDS", 0.01)
    equipment = {"fixer": Equipment(Profile(command=("fix",)), None, None)}
    office = Office(Desk(tmp_path, "default", "here", "seed"), equipment, url="")
    loom = SimpleNamespace(
        command=AsyncMock(side_effect=[{}, Internal.logged(), Forbidden("Not this key.")]),
        list_launches=AsyncMock(side_effect=[[], Internal.logged(), []]),
    )

    with pytest.raises(Forbidden):
        await asyncio.wait_for(dispatch.Dispatcher(office, loom).run(), 30)
