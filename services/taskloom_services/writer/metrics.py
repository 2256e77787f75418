"""The writer's metrics. Each is counted for a message or a refusal, never for each command."""

from typing import Final

from prometheus_client import Counter, Histogram

from taskloom.errors import Refusal
from taskloom_services.foundation.monitoring.metrics import LATENCY_BUCKETS

COMMANDS: Final = Counter("taskloom_commands", "Commands that were received, resent ones too.")
REFUSALS: Final = Counter("taskloom_command_refusals", "Commands that were refused.", ["code"])
LATENCY: Final = Histogram(
    "taskloom_command_seconds",
    "From a message's arrival in the stream until it was committed and answered.",
    buckets=LATENCY_BUCKETS,
)
DEAD_LETTERS: Final = Counter("taskloom_dead_letters_stored", "Dead letters that were stored.")

# A series that is born at one shows no increase, so the first refusal would raise no alert.
for _refusal in Refusal.__subclasses__():
    REFUSALS.labels(_refusal.code)
