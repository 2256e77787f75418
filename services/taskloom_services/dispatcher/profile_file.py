"""Reading the profiles of a taskloom.toml, and saying exactly what is wrong with one."""

import difflib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from taskloom.config_file import read_config
from taskloom.errors import Refusal
from taskloom.fields import NewActor
from taskloom_services.dispatcher.profiles import GitHubApp, Permissions, Profile
from taskloom_services.foundation.settings import SetupError

_PROFILES: Final = TypeAdapter(dict[NewActor, Profile])
_FIELDS: Final = {
    (): Profile.model_fields,
    ("permissions",): Permissions.model_fields,
    ("github",): GitHubApp.model_fields,
}
_CAUSES: Final = {
    "missing": "it is missing",
    "tuple_type": 'it should be a list, such as ["a", "b"]',
    "model_type": "it should be a table",
    "dict_type": "it should be a table",
    "path_type": "it should be a path in quotes",
}


def load_profiles(path: Path) -> dict[str, Profile]:
    """By agent name. A `SetupError` names the file, the profile, the field and the cause."""
    path = path.absolute()
    document = _read(path)
    if misspelt := difflib.get_close_matches("agents", document.keys() - {"agents"}, cutoff=0.7):
        raise SetupError(f"{path}: [{misspelt[0]}] is not known. A profile is [agents.NAME].")
    try:
        return _PROFILES.validate_python(
            document.get("agents", {}), context={"folder": path.parent}
        )
    except ValidationError as error:
        problems = (f"{path}: {_describe(each)}." for each in error.errors(include_input=False))
        raise SetupError("\n".join(problems)) from None


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise SetupError(
            f"There is no {path}. Write one with an [agents.NAME] table and its `command`, "
            "or let `taskloom init` write it."
        )
    try:
        return read_config(path)
    except Refusal as refusal:
        raise SetupError(f"{refusal.message} {refusal.hint}") from None


def _describe(problem: ErrorDetails) -> str:
    if not problem["loc"]:
        return "`agents` should hold one table for each agent, as in [agents.fixer]"
    agent, *place = (str(part) for part in problem["loc"] if part != "[key]")
    cause = _CAUSES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        cause = _unknown_field(place[-1], _FIELDS[tuple(place[:-1])])
    elif problem["type"] == "missing" and place == ["command"]:
        cause = "give a `command` or a `preset`"
    field = f", `{'.'.join(place)}`" if place else ""
    return f"in [agents.{agent}]{field}: {cause[0].lower()}{cause[1:]}"


def _unknown_field(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    advice = f"the nearest is `{close[0]}`" if close else f"the fields are {', '.join(known)}"
    return f"there is no such field; {advice}"
