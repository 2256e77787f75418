"""The client's methods, their options and the blocking twin follow the commands and queries."""

import inspect
from typing import get_args, get_type_hints

import pytest

from taskloom import BlockingClient, BlockingJob, Client, Job
from taskloom.messages import COMMANDS, QUERIES

#: Those that are not named after the last part of their request.
METHODS = {
    "project.create": "create_project",
    "project.status": "project_status",
    "note.list": "list_notes",
    "event.list": "list_events",
    "actor.list": "list_actors",
    "key.create": "create_key",
    "key.revoke": "revoke_key",
    "key.list": "list_keys",
    "workspace.create": "create_workspace",
    "workspace.get": "info",
    "task.import": "import_tasks",
    "task.export": "export_tasks",
    "note.export": "export_notes",
    "board.get": "board",
    "board.rebuild": "rebuild_board",
    "dead_letter.list": "list_dead_letters",
    "dead_letter.get": "get_dead_letter",
    "dead_letter.replay": "replay_dead_letter",
    "dead_letter.discard": "discard_dead_letter",
    "agent.list": "list_agents",
    "launch.list": "list_launches",
    "transcript.list": "list_transcript",
    "delivery.retry": "retry_delivery",
    "permission.answer": "answer_permission",
}
#: The client fills in the first three. The last two are optional on any command.
NOT_COMPARED = {"id", "type", "secret_hash", "command_id", "deadline", "sparse", "subject"}

REQUESTS = {
    name: model
    for name, model in {**COMMANDS.models, **QUERIES.models}.items()
    if model.role not in ("system", "dispatcher")
}


def keywords(method):
    names = set()
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            [options] = get_args(parameter.annotation)
            names |= get_type_hints(options).keys()
        elif name != "self":
            names.add(name)
    return names


def public(owner):
    return {name for name in dir(owner) if not name.startswith("_")}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_has_a_method_that_takes_exactly_its_fields(name):
    method = getattr(Client, METHODS.get(name, name.partition(".")[2]))
    fields = {field.alias or key for key, field in REQUESTS[name].model_fields.items()}

    assert keywords(method) - NOT_COMPARED == fields - NOT_COMPARED


@pytest.mark.parametrize(("original", "twin"), [(Client, BlockingClient), (Job, BlockingJob)])
def test_the_blocking_twin_has_everything_with_the_same_parameters(original, twin):
    assert public(original) - public(twin) == set()
    for name in public(original):
        if callable(method := getattr(original, name)):
            twin_method = getattr(twin, name)
            assert twin_method.__name__ == name
            assert inspect.signature(twin_method).parameters == inspect.signature(method).parameters
