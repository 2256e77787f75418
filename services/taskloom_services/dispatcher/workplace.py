"""What one launch has on this machine: its worktree, its credential and its host."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from taskloom.launch import Purpose
from taskloom_services.dispatcher.credentials import Credential
from taskloom_services.dispatcher.docket import Docket
from taskloom_services.dispatcher.equipment import Equipment
from taskloom_services.dispatcher.git import (
    Branch,
    Dependency,
    Remote,
    Repository,
    ReviewTree,
    Worktree,
)
from taskloom_services.dispatcher.host.handle import Host
from taskloom_services.dispatcher.office import Office
from taskloom_services.foundation.files import replace_file


class StepFailed(Exception):
    """The message is for whoever must mend it."""


class Workplace:
    """It is all named after the launch, so a restarted dispatcher finds it again."""

    def __init__(self, office: Office, docket: Docket) -> None:
        launch, desk = docket.launch, office.desk
        self.office, self.docket = office, docket
        self.reviews = launch.purpose is Purpose.REVIEW
        self.path = desk.worktrees / launch.id
        self._folder = desk.launches / launch.id
        self.credential = Credential(self._folder)
        self._conflict = self._folder / "conflict"
        self._branch: Branch | None = None

    @property
    def equipment(self) -> Equipment:
        agent = self.docket.launch.agent
        if agent not in self.office.equipment:
            raise StepFailed(f"The dispatcher {self.office.desk.id} has no profile {agent} now.")
        return self.office.equipment[agent]

    @property
    def host(self) -> Host | None:
        return Host.find(self.office.desk.hosts, self.docket.launch.id)

    @property
    def environment(self) -> dict[str, str]:
        profile, repository, app = self.equipment
        for_git = self.credential.environment(app) if app else {}
        return repository.identity | profile.session_environment() | for_git

    @property
    def remote(self) -> Remote | None:
        profile, _, app = self.equipment
        if app:
            return self.credential.remote(app)
        return Remote(profile.remote) if profile.remote else None

    @property
    def conflict(self) -> str | None:
        """What the last `prepare` left for the agent to resolve."""
        return self._conflict.read_text() if self._conflict.exists() else None

    async def branch(self) -> Branch:
        if self._branch is None:
            task = await self.docket.loom.get(self.docket.launch.task)
            self._branch = Branch.of(self.office.desk.workspace, task.id, task.created_at)
        return self._branch

    async def repository(self) -> Repository:
        """The recorded one, so that cleanup outlives a change of the profile."""
        launch = self.docket.launch
        equipment = self.office.equipment.get(launch.agent)
        if launch.repository in (None, equipment and str(equipment.repository.git.folder)):
            return self.equipment.repository
        return await Repository.open(Path(str(launch.repository)))

    async def worktree(self, remote: Remote | None = None) -> Worktree:
        return Worktree(await self.repository(), self.path, await self.branch(), remote)

    async def review_tree(self, remote: Remote | None = None) -> ReviewTree:
        return ReviewTree(await self.repository(), self.path, await self.branch(), remote)

    async def prepare(self, commits: Mapping[str, str]) -> None:
        if self.reviews:
            tree = await self.review_tree(self.remote)
            await tree.prepare(commits.get(tree.branch.task) or await tree.repository.base_commit())
            return
        worktree = await self.worktree(self.remote)
        if conflict := await worktree.prepare([Dependency(*each) for each in commits.items()]):
            replace_file(self._conflict, str(conflict))
        else:
            self._conflict.unlink(missing_ok=True)

    def forget(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
