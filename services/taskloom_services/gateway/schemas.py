"""JSON Schemas of the contract, which the OpenAPI and AsyncAPI documents share."""

import functools
import inspect
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, Final

import msgspec
from pydantic.json_schema import models_json_schema

from taskloom import commands, limits
from taskloom.events import Event
from taskloom.lifecycle import Role
from taskloom.link import Json
from taskloom.messages import COMMANDS, QUERIES, Catalogue
from taskloom.request import Request

STRING: Final[Json] = {"type": "string"}

_REFERENCE: Final = "#/components/schemas/{}"
#: In these, a field that is left out keeps its value.
_PARTIAL: Final = (commands.Update, commands.Configure)


def ref(name: str) -> Json:
    return {"$ref": _REFERENCE.format(name)}


def record(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def one_or_many(item: Json) -> Json:
    return {"anyOf": [item, {"type": "array", "items": item, "maxItems": limits.MESSAGE_REQUESTS}]}


def summary(model: type) -> str:
    return inspect.cleandoc(model.__doc__ or "")


def info(description: str) -> Json:
    return {"title": "Taskloom", "version": version("taskloom"), "description": description}


def public(catalogue: Catalogue[Any]) -> Mapping[str, type[Request]]:
    """The requests that a client may send, by `type`."""
    return {name: each for name, each in catalogue.models.items() if each.role is not Role.SYSTEM}


@functools.cache
def components() -> Mapping[str, Json]:
    requests = [*public(COMMANDS).values(), *public(QUERIES).values()]
    return _results(requests) | _requests(requests) | _envelopes(requests)


def _requests(models: list[type[Request]]) -> dict[str, Json]:
    _, document = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REFERENCE.format("{model}")
    )
    schemas: dict[str, Json] = document["$defs"]
    for model in models:
        schema = schemas[model.__name__]
        schema["required"].append("type")
        for field in schema["properties"].values():
            # An empty default stands for "not given", and need not be valid itself.
            if issubclass(model, _PARTIAL) or field.get("default") == "":
                field.pop("default", None)
    return schemas


def _results(models: list[type[Request]]) -> dict[str, Json]:
    _, schemas = msgspec.json.schema_components(
        [model.returns for model in models],
        schema_hook=lambda model: ref(model.__name__),
        ref_template=_REFERENCE.format("{name}"),
    )
    return {"Event": Event.model_json_schema()} | schemas


def _envelopes(models: list[type[Request]]) -> dict[str, Json]:
    results = sorted({model.returns.__name__ for model in models})
    success = record(
        id=STRING,
        ok={"const": True},
        seq={"type": "integer"},
        result={"anyOf": [ref(name) for name in results]},
    )
    refused = record(id={"type": ["string", "null"]}, ok={"const": False}, error=ref("Refusal"))
    return {
        "Command": {"oneOf": [ref(model.__name__) for model in public(COMMANDS).values()]},
        "Query": {"oneOf": [ref(model.__name__) for model in public(QUERIES).values()]},
        "Reply": {"oneOf": [success, refused]},
        "Refusal": record(code=STRING, message=STRING, hint=STRING, details={"type": "object"}),
    }
