"""Each reader, followed as far as the rules. Any end but a result or a clear refusal is a fault."""

import contextlib
import json
from pathlib import Path

from taskloom.connection import configured_workspace
from taskloom.errors import Internal, Refusal
from taskloom.messages import COMMANDS, QUERIES, failure, read_message, request_id
from taskloom_services.cli import plan_format
from taskloom_services.dispatcher.profile_file import load_profiles
from taskloom_services.foundation.settings import SetupError
from taskloom_services.importers.batches import batches
from taskloom_services.importers.documents import Document
from taskloom_services.importers.workspace import Workspace
from tests.importing.files import Planned
from tests.rules.world import World

SAMPLES = {path.name: path.read_bytes() for path in Path(__file__).with_name("samples").iterdir()}


def read(path):
    """Tell what the file was refused for, if anything. Its name chooses the reader."""
    reader = _READERS.get(path.stem, _import)
    try:
        reader(path)
    except Refusal as refusal:
        _check_clear(refusal)
        message = refusal.message
    except SetupError as error:
        message = str(error)
    else:
        return None
    assert reader is _message or path.name in message, message
    return message


def _message(path):
    requests, _ = read_message(path.read_bytes())
    world, refusals = World(), []
    for raw in requests:
        try:
            with contextlib.suppress(Refusal):
                QUERIES.parse(raw)
                continue
            _decide(world, raw)
        except Refusal as refusal:
            _check_clear(refusal, request_id(raw))
            refusals.append(refusal)
    if refusals:
        raise refusals[0]


def _plan(path):
    with path.open("rb") as file:
        document = Document.read(file, path.name)
    fields = plan_format.to_command(document)
    try:
        _send(World(), "project.create", fields)
    except Refusal as refusal:
        plan_format.locate(refusal, document)
        raise


def _import(path):
    people = {"root", "ada", "lin"}
    planned = Planned(path, Workspace("root", workers=people, actors=people))
    json.dumps(planned.report)
    world = World()
    for _, fields in batches(planned.plan):
        try:
            _send(world, "task.import", fields)
        except Refusal as refusal:
            raise AssertionError(f"A dry run would have passed: {refusal.message}") from refusal


def _config(path):
    try:
        configured_workspace(path)
    finally:
        load_profiles(path)


def _send(world, name, fields):
    [raw], _ = read_message(json.dumps({"id": "1", "type": name, **fields}).encode())
    _decide(world, raw)


def _decide(world, raw):
    command = COMMANDS.parse(raw)
    world.apply(command, by="runner" if command.role == "dispatcher" else "root")
    world.commit()


def _check_clear(refusal, request=None):
    assert not isinstance(refusal, Internal)
    assert refusal.message
    assert refusal.hint
    if request is not None:
        assert json.loads(failure(request, refusal))["id"] == request


_READERS = {"message": _message, "plan": _plan, "taskloom": _config}
