"""What all the parts of one running dispatcher share."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field

from taskloom_services.dispatcher.desk import Desk
from taskloom_services.dispatcher.equipment import Equipment


@dataclass(frozen=True)
class Office:
    desk: Desk
    equipment: Mapping[str, Equipment]
    url: str
    """The gateway, as sessions reach it."""
    closing: asyncio.Event = field(default_factory=asyncio.Event)
