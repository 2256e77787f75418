"""What a tool is: a function, whose name, docstring and argument model are what a model sees."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Final, Generic, TypeVar, get_type_hints

import mcp_types as types
from pydantic import BeforeValidator, Field, ValidationError, model_validator

from taskloom.fields import AnyStatus, Reference
from taskloom.lifecycle import STATUS_ALIASES, Status
from taskloom.link import Json
from taskloom.request import Input
from taskloom.validation import check_request, explain
from taskloom_services.gateway.mcp.agent import Agent

_ALSO: Final = "also"
#: The keywords that help a model to write a call. The rest would only fill its context.
_SHOWN: Final = ("type", "enum", "description", "default", "required")
#: What the tools call the fields that the other interfaces name differently.
_OUR_NAMES: Final = {
    "kind": "type",
    "id": "task_id",
    "task": "task_id",
    "assigned_to": "assignee",
    "assign_to": "assignee",
}


def also_listed(*choices: str) -> Any:
    """Add to an enum's schema. A union with a literal would complain twice of a wrong value."""
    return Field(json_schema_extra={_ALSO: list(choices)})


ToolStatus = Annotated[
    AnyStatus,
    BeforeValidator(lambda name: Status.IN_REVIEW if name == "needs_review" else name),
    also_listed("needs_review", *STATUS_ALIASES),
]


class Arguments(Input):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: object) -> object:
        """Some clients make a model fill in every argument, with null for the unwanted."""
        if not isinstance(raw, dict):
            return raw
        return {name: value for name, value in raw.items() if value is not None}

    @classmethod
    def hint_for(cls, unknown_field: str) -> str | None:
        ours = _OUR_NAMES.get(unknown_field)
        return f"Use `{ours}` instead." if ours in cls.model_fields else None

    def given(self, *names: str, **renamed: str) -> Json:
        """Those of these arguments that the caller gave. `kind="type"` sends `type` as `kind`."""
        sources = {name: name for name in names} | renamed
        chosen = self.model_fields_set
        return {field: getattr(self, name) for field, name in sources.items() if name in chosen}


class TaskArguments(Arguments):
    task_id: Reference


ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[ArgumentsT]):
    function: Callable[[Agent, ArgumentsT], Awaitable[Json]]
    rest: str = "Read a task in full with get_task(part=…), and list others with list_tasks."
    """How to get what a reply had no room for."""
    read_only: bool = False
    destructive: bool = False
    waits: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def model(self) -> type[ArgumentsT]:
        model: type[ArgumentsT] = get_type_hints(self.function)["arguments"]
        return model

    @cached_property
    def listing(self) -> types.Tool:
        schema = self.model.model_json_schema()
        return types.Tool(
            name=self.name,
            description=_one_line(inspect.getdoc(self.function) or ""),
            input_schema=_plain(schema, schema.get("$defs", {}), described=True),
            annotations=types.ToolAnnotations(
                read_only_hint=self.read_only,
                destructive_hint=None if self.read_only else self.destructive,
            ),
        )

    def parse(self, raw: Json) -> ArgumentsT:
        check_request(raw)
        try:
            return self.model.model_validate(raw)
        except ValidationError as error:
            raise explain(error, self.model, raw) from None


def _plain(schema: Json, definitions: Json, *, described: bool) -> Json:
    """A schema with no reference and no union, which not every model's API accepts."""
    if "$ref" in schema:
        target = definitions[schema["$ref"].rpartition("/")[2]]
        schema = {key: target[key] for key in target if key != "description"} | schema
    plain: dict[str, Any] = {}
    for choice in schema.get("anyOf", []):
        if choice.get("type") != "null":
            plain |= _plain(choice, definitions, described=False)
    plain |= {key: schema[key] for key in _SHOWN if schema.get(key)}
    if _ALSO in schema:
        plain["enum"] = [*plain["enum"], *schema[_ALSO]]
    if (description := plain.pop("description", None)) and described:
        plain["description"] = _one_line(description)
    if "items" in schema:
        # The fields of a plan's tasks are explained once, where one task is created.
        plain["items"] = _plain(schema["items"], definitions, described=False)
    if "properties" in schema:
        plain["properties"] = {
            name: _plain(each, definitions, described=described)
            for name, each in schema["properties"].items()
        }
    return plain


def _one_line(text: str) -> str:
    return " ".join(text.split())
