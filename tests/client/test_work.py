"""The `work()` loop."""

import asyncio
import gc

import pytest

from taskloom import Client, Internal, InvalidTransition, ProjectNotFound, Unavailable
from tests.support import eventually
from tests.support.steps import add, history, listed, plan, reaches, round_trip


async def complete_all(client, **options):
    done = []
    async for job in client.work(until_done=True, **options):
        await job.complete()
        done.append(job.id)
    return done


async def test_workers_finish_a_plan_once_and_in_dependency_order(team, loom):
    await plan(loom, "design", "a", {"id": "b", "depends_on": ["a"]})
    await plan(
        loom, "build", "c", "d", {"id": "e", "depends_on": ["c", "d"]}, depends_on=["design"]
    )
    workers = [await team.join(name) for name in ("ada", "lin", "max")]

    done = await asyncio.gather(*map(complete_all, workers))

    assert sorted(task for tasks in done for task in tasks) == list("abcde")
    claims = (await loom.list_events(event_type="task.claimed")).events
    assert [event.subject for event in claims] == list("abcde")


async def test_claiming_ahead_takes_the_next_task_in_the_commit_of_the_report(loom):
    await plan(loom, "chain", "a", {"id": "b", "depends_on": ["a"]}, "c")

    async for job in loom.work(until_done=True, claim_ahead=True):
        await job.complete()

    log = await loom.list_events(event_type=["task.claimed", "task.completed"])
    times = {(event.type, event.subject): event.time for event in log.events}
    assert times["task.completed", "a"] == times["task.claimed", "b"]
    assert times["task.completed", "b"] == times["task.claimed", "c"]


async def test_leaving_the_loop_gives_back_what_was_claimed_ahead(loom):
    await add(loom, "first")
    await add(loom, "second")

    async for job in loom.work(claim_ahead=True):
        await job.complete()
        break

    await reaches(loom, "second", "pending")
    assert (await loom.get("second")).attempt == 1


async def test_a_job_that_its_loop_has_passed_claims_nothing_ahead(loom):
    for name in ("first", "second", "third"):
        await add(loom, name)
    jobs = loom.work(claim_ahead=True)
    first, _second = await anext(jobs), await anext(jobs)

    await first.complete()

    assert await listed(loom, ready=True) == ["third"]


async def test_until_done_stops_at_what_is_stuck(loom):
    await add(loom, "broken")
    await add(loom, "stuck", depends_on=["broken"])

    async for job in loom.work(until_done=True):
        await job.fail("No disk")

    assert await listed(loom, stuck=True) == ["stuck"]


async def test_until_done_waits_for_what_others_are_running(team, loom):
    await add(loom, "first")
    await add(loom, "second", depends_on=["first"])
    await loom.claim("first", start=True)
    ada = await team.join("ada")
    working = asyncio.create_task(complete_all(ada))
    await round_trip(ada)

    await loom.complete("first")

    assert await working == ["second"]


async def test_until_done_takes_over_a_dead_workers_task_that_nothing_depends_on(team, loom):
    await add(loom, "leaf")
    await (await team.join("ada")).claim("leaf", lease_seconds=0.5)

    assert await complete_all(loom) == ["leaf"]


async def test_until_done_does_not_wait_for_the_jobs_that_its_own_client_holds(loom):
    await add(loom, "a", "b")

    jobs = [job async for job in loom.work(until_done=True)]

    assert [job.id for job in jobs] == ["a", "b"]


async def test_until_done_waits_for_an_automatic_retry(loom):
    await loom.configure(retry_backoff_seconds=0.1)
    await add(loom, "flaky", max_retries=1)

    async for job in loom.work(until_done=True):
        await (job.fail("Unlucky") if job.task.attempt == 1 else job.complete())

    assert (await loom.get("flaky")).status == "completed"


async def test_a_worker_keeps_to_its_pool(loom):
    await plan(loom, "project", {"id": "mine", "tags": ["db"]}, "untagged")
    await add(loom, "outside", tags=["db"])

    assert await complete_all(loom, project="project", tags=["db"]) == ["mine"]
    with pytest.raises(ProjectNotFound):
        await complete_all(loom, project="ghost")


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ("complete", "completed"),
        ("submit", "in_review"),
        ("fail", "failed"),
        ("block", "blocked"),
        ("release", "pending"),
    ],
)
async def test_a_job_is_reported_with_its_text(loom, report, status):
    await add(loom, "job")
    job = await anext(loom.work())

    await job.note("First")
    await getattr(job, report)("Last")

    assert job.task.status == status
    assert [note.text for note in (await loom.list_notes("job")).notes] == ["First", "Last"]
    assert "First" in (await job.brief()).text


async def test_a_job_that_is_cancelled_learns_that_it_is_lost(loom):
    await add(loom, "job")
    job = await anext(loom.work(lease_seconds=1))

    await loom.cancel("job")

    await job.lost.wait()
    with pytest.raises(InvalidTransition):
        await job.complete()


async def test_a_passing_fault_in_a_renewal_does_not_lose_the_job(loom, monkeypatch):
    renewals = []

    async def faulty_heartbeat(task, **_guards):
        renewals.append(task)
        raise Internal.logged()

    monkeypatch.setattr(loom, "heartbeat", faulty_heartbeat)
    await add(loom, "job")

    job = await anext(loom.work(lease_seconds=0.2))

    await eventually(lambda: len(renewals) > 1 or job.lost.is_set())
    assert not job.lost.is_set()


async def test_a_job_that_is_dropped_runs_out(loom):
    await add(loom, "job")
    jobs = loom.work(lease_seconds=0.2)

    await anext(jobs)
    gc.collect()

    assert (await reaches(loom, "job", "pending")).attempt == 1


async def test_closing_the_client_releases_the_jobs_that_were_not_reported(team, loom):
    await add(loom, "reported", "unreported")

    async with Client.connect(team.nats_url, team.token) as client:
        jobs = client.work()
        held = [await anext(jobs), await anext(jobs)]
        await held[0].submit()

    assert (await reaches(loom, "unreported", "pending")).attempt == 1
    assert await history(loom, "reported") == ["created", "claimed", "submitted"]


async def test_leaving_by_an_exception_releases_the_job(team, loom):
    async def crash():
        async with Client.connect(team.nats_url, team.token) as client:
            await crash_on_a_job(client)

    async def crash_on_a_job(client):
        async for job in client.work():
            raise RuntimeError(job.id)

    await add(loom, "job")

    with pytest.raises(RuntimeError):
        await crash()

    assert (await reaches(loom, "job", "pending")).attempt == 1


async def test_closing_the_client_releases_a_job_that_it_has_dropped(team, loom):
    await add(loom, "job")

    async with Client.connect(team.nats_url, team.token) as client:
        await anext(client.work(lease_seconds=3600))
        gc.collect()

    assert (await reaches(loom, "job", "pending")).attempt == 1


async def test_waiting_for_work_ends_when_the_client_closes(team):
    async with Client.connect(team.nats_url, team.token) as client:
        working = asyncio.ensure_future(anext(client.work()))
        await round_trip(client)

    with pytest.raises(Unavailable):
        await working


async def test_a_worker_outlasts_an_outage_longer_than_its_patience(rig, rig_team):
    async with Client.connect(rig.nats_url, rig_team.token, timeout=2) as impatient:
        await add(rig_team.admin, "job")
        await rig.kill("writer")
        working = asyncio.create_task(complete_all(impatient))
        await impatient.info()
        with pytest.raises(Unavailable):
            await impatient.configure()

        await rig.start("writer")

        assert await working == ["job"]


async def test_a_waiting_loop_gets_its_rejected_job_again_with_the_feedback(team, loom):
    ada = await team.join("ada")
    await add(loom, "job", assign_to="ada")
    jobs = ada.work(lease_seconds=3600)
    first = await anext(jobs)
    await first.complete()
    waiting = asyncio.ensure_future(anext(jobs))

    await loom.reject("job", "Add a test")

    second = await waiting
    assert (second.id, second.task.attempt, second.task.assigned_to) == ("job", 2, "ada")
    assert "Add a test" in (await second.brief()).text


async def test_a_later_loop_gets_the_rejected_job_that_was_dropped(loom):
    await add(loom, "job")
    await (await anext(loom.work(lease_seconds=3600))).submit()
    gc.collect()
    await loom.reject("job", "Add a test")

    assert await complete_all(loom) == ["job"]


async def test_a_rejected_job_that_its_loop_is_still_on_is_left_to_it(loom):
    await add(loom, "job")
    jobs = loom.work()
    job = await anext(jobs)
    await job.submit()
    await loom.reject("job", "Add a test")

    assert await complete_all(loom) == []
    assert (await job.submit()).attempt == 1
