"""The admin of one workspace: sets it up, probes it, finishes its work and records its state."""

import asyncio
from operator import itemgetter

from msgspec.structs import asdict

from taskloom import Client, limits
from taskloom.lifecycle import OPEN, Status
from taskloom_services.local import checks
from taskloom_services.projector.decks import read_deck
from tests.chaos.agents import AGENT
from tests.chaos.callers import RETRY_SECONDS, Caller
from tests.chaos.record import add_rows
from tests.chaos.steps import until
from tests.chaos.stories import claim_on, landmark

UNFINISHED = sorted(OPEN | {Status.FAILED})

_DECKS = "SELECT cards FROM board_decks WHERE workspace = $1"


class Office:
    def __init__(self, folder, link, token, journal):
        self.link, self.token = link, token
        self.workspace = link.sender.workspace
        self.loom = Client(link)
        self._folder = folder
        self._admin = Caller("admin", link.command, journal)

    async def open(self):
        task = landmark(self.workspace)
        await self._admin.command("task.create", task=task, title=self._text())
        await self._admin.command("task.cancel", task=task)

    async def hire(self, crew):
        """The tokens of a manager and two workers, by actor."""
        roles = {f"{crew}-boss": "manager", f"{crew}-ada": "worker", f"{crew}-lin": "worker"}
        keys = await asyncio.gather(*(self.loom.create_key(*each) for each in roles.items()))
        return {actor: key.token for actor, key in zip(roles, keys, strict=True)}

    async def probe(self):
        await self._admin.command("task.note", task=landmark(self.workspace), text=self._text())

    async def order_a_session(self):
        await self._admin.command(
            "task.create", title=self._text(), assign_to=AGENT, review_required=False
        )

    async def finish_the_work(self):
        """Only as a worker could. Leases, sessions and projects are left to the services."""
        while await self._list(UNFINISHED) or await self._sessions_are_open():
            for task in await self._list([Status.FAILED]):
                await self._admin.command("task.retry", task=task["id"])
            won = await self._admin.command("task.claim_next", count=100, start=True)
            await asyncio.gather(*map(self._finish, won["tasks"]))
            if not won["tasks"]:
                await asyncio.sleep(RETRY_SECONDS)

    async def head(self):
        return (await self.loom.query("workspace.get"))["seq"]

    async def record_boards(self, database_url):
        kept = await self._board(database_url)
        await self._admin.command("board.rebuild")
        self.add("boards", [kept, await self._board(database_url)])

    async def record_state(self):
        after = 0
        while True:
            page = await self.loom.query("event.list", after=after, limit=limits.PAGE_ITEMS)
            self.add("events", page["events"])
            if (after := page["after"]) >= page["head"]:
                break
        page, after = {"more": True}, None
        while page["more"]:
            page = await self.loom.query("task.export", after=after)
            self.add("tasks", (each["task"] for each in page["tasks"]))
            after = page["tasks"][-1]["task"]["id"]
        page, after = {"more": True}, {}
        while page["more"]:
            page = await self.loom.query("note.export", **after)
            self.add("notes", page["notes"])
            for last in page["notes"][-1:]:
                after = {"after_task": last["task"], "after": last["seq"]}

    def add(self, part, rows):
        add_rows(self._folder, self.workspace, part, rows)

    async def _finish(self, task):
        held = claim_on(task)
        done = await self._admin.command("task.complete", **held)
        if done and done["task"]["status"] == Status.IN_REVIEW:
            await self._admin.command("task.approve", **held)

    async def _list(self, statuses):
        return (await self.loom.query("task.list", status=statuses))["tasks"]

    async def _sessions_are_open(self):
        tasks = await self.loom.query("task.list", assignee=AGENT, limit=limits.PAGE_ITEMS)
        launches = (each for task in tasks["tasks"] for each in task["dispatch"]["launches"])
        return any(launch["state"] != "settled" for launch in launches)

    async def _board(self, database_url):
        head = await self.head()

        async def caught_up():
            board = await self.loom.query("board.get")
            return board["seq"] >= head and board

        board = await until(caught_up)
        # No query lists the cards of all closed tasks.
        async with checks.postgres_connection(database_url) as connection:
            decks = await connection.fetch(_DECKS, self.workspace)
        cards = (asdict(card) for (deck,) in decks for card in read_deck(deck))
        return board | {"cards": sorted(cards, key=itemgetter("id"))}

    def _text(self):
        return f"{self.workspace} {self._admin.unique()}"
