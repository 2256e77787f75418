"""Reading tasks back from the JSON that the writer stored."""

from typing import Final

from msgspec.json import Decoder

from taskloom.task import Task

read_task: Final = Decoder(Task).decode
