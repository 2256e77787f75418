"""Reading tasks back from the JSON that the writer stored."""

from typing import Final

from pydantic import TypeAdapter

from taskloom.task import Task

read_task: Final = TypeAdapter(Task).validate_json
