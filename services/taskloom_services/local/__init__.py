"""Running the whole server on one machine: Postgres, NATS and the services, as child processes."""

from collections.abc import Callable
from typing import Final

SERVICES: Final = ("writer", "auth", "reader", "gateway", "resolver", "projector", "clock")

#: Tells the person who waits what is taking the time.
Progress = Callable[[str], None]
