"""Reading requests off the wire and writing replies to it."""

import difflib
import json
from collections.abc import Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any, Final, Generic, TypeVar

from pydantic import ValidationError

from taskloom import commands, launch_commands, limits, overview, queries, transfer
from taskloom.errors import Forbidden, InvalidCommand, LimitExceeded, Refusal
from taskloom.lifecycle import RIGHTS, Role
from taskloom.request import Request
from taskloom.validation import check_request, check_storable, explain
from taskloom.wire import to_json

RequestT = TypeVar("RequestT", bound=Request)

#: A resend may carry new values for these and still be the same command.
DELIVERY_FIELDS: Final = ("deadline", "wait_seconds", "sparse")


def read_message(body: bytes) -> tuple[list[Any], bool]:
    """The requests in a message, not yet checked, and whether they came as an array."""
    if len(body) > limits.MESSAGE_BYTES:
        raise message_too_large()
    try:
        # Not `from_json`, which would refuse a whole array over one request's lone surrogate.
        content = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise InvalidCommand(
            f"The message is not JSON: {error}.", "Send one request, or an array of them, as JSON."
        ) from error
    if not isinstance(content, list):
        return [content], False
    if len(content) > limits.MESSAGE_REQUESTS:
        raise LimitExceeded(
            f"The message holds {len(content):,} requests; the limit is "
            f"{limits.MESSAGE_REQUESTS:,}.",
            "Split it into several messages.",
        )
    return content, True


def message_too_large(limit: int = limits.MESSAGE_BYTES) -> LimitExceeded:
    return LimitExceeded(
        f"The message is over the limit of {limit / limits.MIB:.3g} MiB.",
        "Split it into several, or shorten its texts.",
        limit=limit,
    )


def request_id(raw: object) -> str | None:
    """The id to answer under, if the request has one that can be stored and sent back."""
    found = raw.get("id") if isinstance(raw, dict) else None
    if not isinstance(found, str) or not 0 < len(found) <= limits.REQUEST_ID_CHARACTERS:
        return None
    if not found.isprintable():
        try:
            check_storable(found)
        except InvalidCommand:
            return None
    return found


class Catalogue(Generic[RequestT]):
    """The requests that one subject takes, by `type`."""

    def __init__(self, base: type[RequestT], *modules: ModuleType) -> None:
        self.noun = base.__name__.lower()
        self.models: Mapping[str, type[RequestT]] = {
            model.model_fields["type"].default: model
            for module in modules
            for model in vars(module).values()
            if isinstance(model, type)
            and issubclass(model, base)
            and not model.model_fields["type"].is_required()
        }

    def parse(self, raw: object) -> RequestT:
        """Check one request, and refuse it with the field's name and the cause."""
        if not isinstance(raw, dict):
            raise InvalidCommand(
                f"A {self.noun} must be a JSON object.", "Give it an `id` and a `type`."
            )
        name = raw.get("type")
        model = self.models.get(name) if isinstance(name, str) else None
        if model is None:
            raise self._unknown(name)
        check_request(raw)
        try:
            request: RequestT = model.__pydantic_validator__.validate_python(raw)
            return request
        except ValidationError as error:
            raise explain(error, model, raw) from None

    def _unknown(self, name: object) -> InvalidCommand:
        shown = ascii(name)[: limits.ID_CHARACTERS]
        close = difflib.get_close_matches(shown, self.models, n=1, cutoff=0.75)
        return InvalidCommand(
            f"`type` must name a {self.noun}, and {shown} does not.",
            f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(self.models)}.",
            field="type",
        )


COMMANDS: Final = Catalogue(commands.Command, commands, launch_commands, transfer)
QUERIES: Final = Catalogue(queries.Query, queries, overview, transfer)


def require_role(role: Role, needed: Role, action: str) -> None:
    if needed not in RIGHTS[role]:
        raise Forbidden(
            f"{action} needs the {needed} role, and this key has the {role} role.",
            "Only the server itself does this."
            if needed is Role.SYSTEM
            else f"Ask an admin for a key: `taskloom key create NAME --role {needed}`.",
            role=role,
            required=needed,
        )


def success(request: str, result: object, seq: int) -> dict[str, Any]:
    return {"id": request, "ok": True, "seq": seq, "result": result}


def refusal_reply(request: str | None, refusal: Refusal) -> dict[str, Any]:
    return {"id": request, "ok": False, "error": refusal.to_wire()}


def failure(request: str | None, refusal: Refusal) -> bytes:
    return to_json(refusal_reply(request, refusal))


def json_array(items: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(items) + b"]"


def split_by_size(items: Iterable[bytes], size: int, count: int) -> Iterator[list[bytes]]:
    """Group JSON values, in order, so that each group fits in `size` bytes as an array."""
    group: list[bytes] = []
    used = 1
    for item in items:
        if group and (used + len(item) + 1 > size or len(group) == count):
            yield group
            group, used = [], 1
        group.append(item)
        used += len(item) + 1
    if group:
        yield group
