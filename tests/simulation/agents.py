"""Those who do the work: workers that claim for themselves, and launched sessions."""

import asyncio

from taskloom import claiming
from taskloom.lifecycle import OPEN
from taskloom_services.dispatcher.host.facts import Ending
from tests.simulation.callers import Caller, key_of
from tests.simulation.faults import Fault


async def labour(world, workspace, name):
    random, tasks = world.random, world.postgres.workspaces[workspace].tasks
    async with Caller.connect(world, workspace, key_of(name)) as me:
        while True:
            terms = {"start": random.random() < 0.7}
            if random.random() < 0.7:
                terms["lease_seconds"] = random.uniform(1, 3)
            coveted = [task.id for task in tasks.values() if task.status in OPEN]
            if coveted and world.faults.raging and random.random() < 0.6:
                claimed = await me.send("claim", random.choice(coveted), **terms)
                held = [claimed["task"]] if claimed else []
            else:
                claim = me.request("claim_next", count=random.randint(1, 3), wait_seconds=3)
                reply = await claiming.claim_next(me.link, claim | terms)
                held = reply["result"]["tasks"] if reply["ok"] else []
            await asyncio.sleep(random.uniform(0, 0.3))
            await _see_through(world, me, held)


async def _see_through(world, me, held):
    finished = []
    for task in held:
        own = {"task": task["id"], "attempt": task["attempt"]}
        if task["status"] == "claimed":
            await me.send("start", **own)
        if not world.faults.strikes(Fault.WHIM, task["id"]):
            finished.append(own)
        elif not await _stray(world, me, own):
            await asyncio.sleep(world.random.uniform(0, 4))  # Its lease may run out.
            await me.send("heartbeat", **own)
            finished.append(own)
    if len(finished) < 2 or not await me.send("complete_many", tasks=finished):
        await asyncio.gather(*(me.send("complete", **own) for own in finished))


async def work(world, host):
    """One turn of a working session."""
    task = host.spec.task
    async with Caller.connect(world, host.token.workspace, host.token.key) as me:
        await me.send("claim", task)
        await asyncio.sleep(world.random.uniform(0, 1))
        if world.faults.strikes(Fault.WHIM, host.launch):
            match world.random.choice(("die", "fall silent", "ask", "stray", "stray")):
                case "die":
                    return host.end(Ending.DIED)
                case "fall silent":
                    return None
                case "ask":
                    await host.ask_permission()
                case "stray" if await _stray(world, me, {"task": task}):
                    return None
        if world.faults.raging and world.random.random() < 0.5:
            await _build_on_finished_work(world, me, task)
        if handed_in := await me.send("complete", task):
            world.auditor.handed_in(host, handed_in["task"])
        return None


async def _build_on_finished_work(world, me, task):
    others = world.postgres.workspaces[me.workspace].tasks.values()
    if finished := [each.id for each in others if each.handover and each.completed_at]:
        await me.send("depend", task, depends_on=[world.random.choice(finished)])


async def review(world, host):
    async with Caller.connect(world, host.token.workspace, host.token.key) as me:
        await asyncio.sleep(world.random.uniform(0, 0.5))
        if world.faults.strikes(Fault.WHIM, host.launch):
            await me.send("reject", host.spec.task, feedback=me.text())
        else:
            await me.send("approve", host.spec.task)


async def _stray(world, me, own):
    """Do something else than finish, and tell whether that has ended the claim."""
    verb = world.random.choice(("fail", "block", "release", "note", "depend"))
    if verb == "depend":
        others = list(world.postgres.workspaces[me.workspace].tasks)
        await me.send(verb, **own, depends_on=[world.random.choice(others)])
    else:
        await me.send(verb, **own, **{"text" if verb == "note" else "reason": me.text()})
    return verb in ("fail", "block", "release")
