"""What tests share: real servers, and waiting without sleeping."""

from tests.support.postgres import Servers
from tests.support.stack import Stack, StackFactory
from tests.support.team import Team
from tests.support.waiting import eventually

__all__ = ["Servers", "Stack", "StackFactory", "Team", "eventually"]
