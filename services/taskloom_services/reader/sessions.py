"""Reading agents, launches and transcripts."""

from datetime import datetime
from typing import Final

from msgspec import Raw
from msgspec.json import Decoder
from msgspec.structs import asdict

from taskloom import queries
from taskloom.agent import Agent, AgentReport
from taskloom.launch import Dispatch, Launch, LaunchState, Purpose
from taskloom.messages import split_by_size
from taskloom.results import Agents, Launches
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.replies import page_bytes
from taskloom_services.reader.context import Context, Result

_LAUNCHES: Final = sql("reader", "list_launches")
_TRANSCRIPT: Final = sql("reader", "list_transcript")
_SESSIONS: Final = sql("reader", "transcript_sessions")

_read_dispatch: Final = Decoder(Dispatch).decode


async def list_agents(context: Context, _query: queries.ListAgents) -> Agents:
    agents = await read_agents(context.pool, context.workspace)
    return Agents([_report(agent, context.now) for agent in agents.values()])


async def list_launches(context: Context, query: queries.ListLaunches) -> Launches:
    dispatcher = query.dispatcher
    agents = [
        agent
        for agent in (await read_agents(context.pool, context.workspace)).values()
        if dispatcher in agent.stations and not agent.pause_for(Purpose.REVIEW)
    ]
    names = [agent.name for agent in agents]
    rows = await context.pool.fetch(
        _LAUNCHES,
        *(context.workspace, dispatcher, names),
        [agent.stations[dispatcher].free_slots for agent in agents],
        [agent.paused is not None for agent in agents],
    )

    def is_its_work(launch: Launch) -> bool:
        if launch.dispatcher is None:
            return launch.due is not None and launch.agent in names
        return launch.dispatcher == dispatcher and launch.state is not LaunchState.SETTLED

    launches = (launch for (stored,) in rows for launch in _read_dispatch(stored).launches)
    return Launches(list({one.id: one for one in launches if is_its_work(one)}.values()))


async def list_transcript(context: Context, query: queries.ListTranscript) -> Result:
    task = await context.task(query.task)
    started = {launch.id: launch for launch in task.launches if launch.dispatcher}
    session = query.session or next(reversed(started), None)
    rows = await context.pool.fetch(
        _TRANSCRIPT, context.workspace, task.id, session, query.after, query.limit + 1
    )
    pages = split_by_size((row["entry"] for row in rows), page_bytes(context.nats), query.limit)
    entries = next(pages, [])
    sessions = await context.pool.fetch(_SESSIONS, context.workspace, task.id)
    return {
        "session": session,
        "sessions": [row["session"] for row in sessions],
        "entries": [Raw(entry) for entry in entries],
        "more": len(rows) > len(entries),
        "live": session in started and not started[session].is_over,
    }


def _report(agent: Agent, now: datetime) -> AgentReport:
    online = [station for station in agent.stations.values() if station.is_online(now)]
    finished = agent.succeeded + agent.failed
    return AgentReport(
        **asdict(agent),
        online=bool(online),
        running=sum(station.running for station in agent.stations.values()),
        max_sessions=sum(station.max_sessions for station in online),
        success_rate=agent.succeeded / finished if finished else None,
    )
