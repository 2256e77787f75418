"""Which request each method and path stands for. The routes and their documents follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final

from taskloom import commands, launch_commands, overview, queries, transfer
from taskloom.link import Json
from taskloom.messages import COMMANDS
from taskloom.request import Request
from taskloom_services.gateway import schemas


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    """Each of its parameters is a field of the request."""
    model: type[Request]
    aliases: Mapping[str, str] = field(default_factory=dict)
    """What HTTP calls a field, and that field."""
    presets: Json = field(default_factory=dict)
    creates: bool = False
    location: str | None = None
    """Where to find what it created, as a format of the result."""

    @property
    def type(self) -> str:
        return str(self.model.model_fields["type"].default)

    @property
    def is_command(self) -> bool:
        return issubclass(self.model, commands.Command)

    @cached_property
    def schema(self) -> Json:
        return schemas.components()[self.model.__name__]


_TASK: Final = "/v1/tasks/{task}"
_PROJECT: Final = "/v1/projects/{project}"
_LAUNCH: Final = f"{_TASK}/launches/{{launch}}"
_LETTER: Final = "/v1/dead-letters/{letter}"
_CHOSEN_ID: Final = {"id": "task"}
_ASSIGNMENT: Final = {"assigned_to": "assign_to"}
_EVENT_TYPE: Final = {"type": "event_type"}

_VERBS: Final = [
    Route("POST", f"{_TASK}/{name.removeprefix('task.')}", model)
    for name, model in schemas.public(COMMANDS).items()
    if name.startswith("task.")
    and issubclass(model, commands.TaskCommand)
    and model is not commands.Patch
]

# fmt: off
ROUTES: Final = [
    Route("GET",    "/v1/tasks",              queries.ListTasks),
    Route("POST",   "/v1/tasks",              commands.Create, _CHOSEN_ID | _ASSIGNMENT,
          creates=True, location="/v1/tasks/{task[id]}"),
    Route("POST",   "/v1/tasks/claim-next",   commands.ClaimNext),
    Route("POST",   "/v1/tasks/create-many",  commands.CreateMany, creates=True),
    Route("POST",   "/v1/tasks/complete-many", commands.CompleteMany),
    Route("GET",    _TASK,                    queries.GetTask),
    Route("PATCH",  _TASK,                    commands.Patch, {"status": "move_to"} | _ASSIGNMENT),
    *_VERBS,
    Route("GET",    f"{_TASK}/notes",         queries.ListNotes),
    Route("POST",   f"{_TASK}/notes",         commands.AddNote,
          creates=True, location="/v1/tasks/{task[id]}/notes"),
    Route("POST",   f"{_TASK}/dependencies",  commands.Depend),
    Route("DELETE", f"{_TASK}/dependencies",  commands.Undepend),
    Route("GET",    f"{_TASK}/why",           queries.Why),
    Route("GET",    f"{_TASK}/brief",         queries.GetBrief),
    Route("GET",    f"{_TASK}/wait",          queries.Wait),
    Route("GET",    f"{_TASK}/transcript",    queries.ListTranscript),
    Route("POST",   f"{_TASK}/abandon",       launch_commands.AbandonLaunch),
    Route("POST",   f"{_TASK}/redeliver",     launch_commands.RetryDelivery),
    Route("POST",   f"{_TASK}/permission",    launch_commands.AnswerPermission),
    Route("POST",   f"{_LAUNCH}/reserve",     launch_commands.ReserveStep),
    Route("POST",   f"{_LAUNCH}/record",      launch_commands.RecordStep),
    Route("POST",   f"{_LAUNCH}/report",      launch_commands.ReportSession),
    Route("POST",   f"{_LAUNCH}/transcript",  launch_commands.AppendTranscript),
    Route("GET",    "/v1/launches",           queries.ListLaunches),
    Route("GET",    "/v1/agents",             queries.ListAgents),
    Route("POST",   "/v1/agents",             launch_commands.RegisterAgent),
    Route("POST",   "/v1/agents/pause",       launch_commands.PauseAgent),
    Route("POST",   "/v1/agents/resume",      launch_commands.ResumeAgent),
    Route("GET",    "/v1/projects",           queries.ListTasks, presets={"kind": "project"}),
    Route("POST",   "/v1/projects",           commands.CreateProject, _CHOSEN_ID,
          creates=True, location="/v1/projects/{project[id]}"),
    Route("GET",    _PROJECT,                 queries.GetProjectStatus),
    Route("GET",    f"{_PROJECT}/tasks",      queries.ListTasks),
    Route("POST",   f"{_PROJECT}/tasks",      commands.CreateProject,
          creates=True, location="/v1/projects/{project[id]}/tasks"),
    Route("GET",    f"{_PROJECT}/graph",      overview.GetGraph),
    Route("GET",    f"{_PROJECT}/timeline",   overview.GetTimeline),
    Route("GET",    "/v1/board",              queries.GetBoard),
    Route("GET",    "/v1/board/cards",        overview.ListCards),
    Route("GET",    "/v1/board/flow",         overview.GetFlow),
    Route("POST",   "/v1/board/rebuild",      commands.RebuildBoard),
    Route("GET",    "/v1/outlook",            queries.GetOutlook),
    Route("GET",    "/v1/events/log",         queries.ListEvents, _EVENT_TYPE),
    Route("GET",    "/v1/workspace",          queries.GetWorkspace),
    Route("PATCH",  "/v1/workspace/settings", commands.Configure),
    Route("POST",   "/v1/workspaces",         commands.CreateWorkspace, creates=True),
    Route("POST",   "/v1/import",             transfer.ImportTasks),
    Route("GET",    "/v1/export/tasks",       transfer.ExportTasks),
    Route("GET",    "/v1/export/notes",       transfer.ExportNotes),
    Route("GET",    "/v1/actors",             queries.ListActors),
    Route("GET",    "/v1/keys",               queries.ListKeys),
    Route("POST",   "/v1/keys",               commands.CreateKey,
          creates=True, location="/v1/keys/{key}"),
    Route("DELETE", "/v1/keys/{key}",         commands.RevokeKey),
    Route("GET",    "/v1/dead-letters",       queries.ListDeadLetters),
    Route("GET",    _LETTER,                  queries.GetDeadLetter),
    Route("DELETE", _LETTER,                  queries.DiscardDeadLetter),
    Route("POST",   f"{_LETTER}/replay",      queries.ReplayDeadLetter),
]
# fmt: on

#: A stream takes the filters of `event.list`. It has no pages, so its `limit` serves a first look.
EVENT_STREAM: Final = Route("GET", "/v1/events", queries.ListEvents, _EVENT_TYPE, {"limit": 1})
NOTE_STREAM: Final = Route(
    "GET", f"{_TASK}/notes/stream", queries.ListEvents, _EVENT_TYPE, {"limit": 1}
)
