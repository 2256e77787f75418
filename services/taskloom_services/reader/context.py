"""What the answer to a query is made from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final

from nats.aio.client import Client

from taskloom.errors import NotAProject, ProjectNotFound, TaskNotFound
from taskloom.results import Key
from taskloom.task import Task
from taskloom_services.foundation.database import Pool
from taskloom_services.foundation.documents import read_task
from taskloom_services.reader.watch import Watch

Result = dict[str, Any]

_DOCUMENT: Final = "SELECT document FROM tasks WHERE workspace = $1 AND id = $2"


@dataclass(frozen=True)
class Context:
    pool: Pool
    nats: Client
    watch: Watch
    workspace: str
    caller: Key
    head: int
    """The log's last `seq`, read first: every answer is at least this new."""
    now: datetime

    async def document(self, task_id: str) -> bytes:
        document: bytes | None = await self.pool.fetchval(_DOCUMENT, self.workspace, task_id)
        if document is None:
            raise TaskNotFound.named(task_id)
        return document

    async def task(self, task_id: str) -> Task:
        return read_task(await self.document(task_id))

    async def project(self, project_id: str) -> Task:
        try:
            project = await self.task(project_id)
        except TaskNotFound:
            raise ProjectNotFound.named(project_id) from None
        if not project.is_project:
            raise NotAProject.named(project_id)
        return project
