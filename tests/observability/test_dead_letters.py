"""Showing, replaying and discarding dead letters."""

import asyncio
import json
import shlex
from datetime import timedelta

import nats
import pytest

from taskloom import Forbidden, Internal, InvalidCommand, limits
from taskloom.errors import DeadLetterNotFound, NotReplayable
from taskloom_services.foundation import dead_letters
from tests.support import eventually
from tests.support.calling import caller, refusal
from tests.support.shell import Shell
from tests.support.steps import listed
from tests.support.wire import Wire, outcomes, request

CUT_SHORT = b'{"id": "1", "type": "task.create", "title": "Caf\xe9'


def body(name="task.create", **fields):
    return json.dumps(request(name, **fields))


async def only_letter(loom):
    [letter] = await eventually(loom.list_dead_letters)
    return letter


async def letter_from(team, role, message=CUT_SHORT):
    async with Wire.connect(team.nats_url, await team.token_for("ada", role)) as wire:
        await wire.send(message)
    return await only_letter(team.admin)


async def test_of_an_array_only_what_failed_is_kept_and_its_replay_is_applied_once(
    wire, loom, poison
):
    failing = request("task.create", title="Poison", tags=["poison"])
    message = [request("task.create", title="Good"), failing, request("task.start", task="none")]
    assert outcomes(await wire.send(message)) == ["ok", "INTERNAL", "TASK_NOT_FOUND"]
    letter = await only_letter(loom)
    assert json.loads((await loom.get_dead_letter(letter.id)).body) == [failing]
    await poison()

    first, again = [await loom.replay_dead_letter(letter.id) for _ in range(2)]

    assert first.replies == again.replies == [await wire.send(failing)]
    assert await listed(loom) == ["T-1", "T-2"]
    assert (letter.code, (await only_letter(loom)).replayed_by) == ("INTERNAL", "admin")


async def test_retries_make_one_letter_whose_replay_repeats_nothing(loom, poison):
    for _ in range(2):
        with pytest.raises(Internal):
            await loom.create("Poison", tags=["poison"], command_id="once")
    await poison()
    await loom.create("Poison", tags=["poison"], command_id="once")

    replayed = await loom.replay_dead_letter((await only_letter(loom)).id)

    assert outcomes(replayed.replies) == ["ok"]
    assert await listed(loom) == ["T-1"]


async def test_of_racing_corrections_one_is_applied_as_the_sender(team, loom):
    letter = await letter_from(team, "manager")

    replays = (loom.replay_dead_letter(letter.id, body(title=f"Fix {n}")) for n in range(8))
    results = await asyncio.gather(*replays, return_exceptions=True)

    assert sum(isinstance(each, NotReplayable) for each in results) == 7
    assert [event.data["actor"] for event in (await loom.list_events()).events] == ["ada"]


async def test_the_same_message_again_does_not_allow_a_second_correction(wire, loom):
    await wire.send(CUT_SHORT)
    letter = await only_letter(loom)
    await loom.replay_dead_letter(letter.id, body(title="Fix"))

    await wire.send(CUT_SHORT)

    with pytest.raises(NotReplayable, match="another body"):
        await loom.replay_dead_letter(letter.id, body(title="Fix"))
    assert await listed(loom) == ["T-1"]


async def test_a_slip_in_a_correction_does_not_use_up_the_replay(team, loom):
    letter = await letter_from(team, "manager")

    for slip in (None, "[]", body(titel="Fix"), "[1]"):
        with pytest.raises(InvalidCommand):
            await loom.replay_dead_letter(letter.id, slip)

    assert outcomes((await loom.replay_dead_letter(letter.id, body(title="Fix"))).replies) == ["ok"]


async def test_a_replay_has_no_right_that_its_sender_lacks(team, loom):
    letter = await letter_from(team, "worker")

    replayed = await loom.replay_dead_letter(letter.id, body("board.rebuild"))

    assert outcomes(replayed.replies) == ["FORBIDDEN"]


async def test_a_replay_has_no_right_that_the_admin_lacks(team, loom):
    letter = await letter_from(team, "dispatcher")
    register = body(
        "agent.register", dispatcher="d", agent="a", runtime="r", max_sessions=1, max_minutes=1
    )

    with pytest.raises(Forbidden, match="dispatcher role"):
        await loom.replay_dead_letter(letter.id, register)


async def test_a_revoked_keys_letter_is_not_replayed(team, loom):
    letter = await letter_from(team, "manager")
    await loom.revoke_key(letter.key)

    with pytest.raises(NotReplayable, match="not valid"):
        await loom.replay_dead_letter(letter.id, body(title="Fix"))


async def test_nobody_corrects_the_letter_of_a_sign_on_user(team, loom, database):
    letter = await letter_from(team, "manager")
    await database.execute("UPDATE keys SET subject = 'ada' WHERE key = $1", letter.key)

    with pytest.raises(Forbidden, match="single sign-on"):
        await loom.replay_dead_letter(letter.id, body(title="Fix"))


async def test_a_letter_that_may_have_outlived_its_receipts_is_not_replayed(stack, team, loom):
    letter = await letter_from(team, "manager")
    async with await nats.connect(stack.services_nats_url) as services:
        kept = await dead_letters.find(services, team.workspace, letter.id)
        kept.letter.received_at -= timedelta(hours=limits.RECEIPT_HOURS)
        assert await dead_letters.swap(services, team.workspace, kept)

    with pytest.raises(NotReplayable, match="hours old"):
        await loom.replay_dead_letter(letter.id, body(title="Fix"))


async def test_a_letter_is_only_for_the_admins_of_its_workspace(stack, team, loom):
    letter = await letter_from(team, "manager")
    manager = await team.join("max", "manager")

    async with stack.team() as others:
        await others.admin.discard_dead_letter(letter.id)
        for act in ("get", "replay"):
            with pytest.raises(DeadLetterNotFound):
                await others.admin.query(f"dead_letter.{act}", letter=letter.id)
    for act in ("get", "replay", "discard"):
        with pytest.raises(Forbidden):
            await manager.query(f"dead_letter.{act}", letter=letter.id)
    with pytest.raises(InvalidCommand):
        await loom.discard_dead_letter("*")

    assert await loom.list_dead_letters() == [letter]


async def test_a_long_body_is_cut_and_only_the_latest_letters_are_kept(wire, loom):
    await wire.send(b"x" * (limits.DEAD_LETTER_BYTES + 1))
    oldest = await only_letter(loom)
    opened = await loom.get_dead_letter(oldest.id)
    assert (len(opened.body), opened.whole) == (limits.DEAD_LETTER_BYTES, False)
    with pytest.raises(NotReplayable, match="Only the start"):
        await loom.replay_dead_letter(oldest.id)

    for number in range(limits.DEAD_LETTERS):
        await wire.post(b"unreadable %d" % number)

    async def is_gone():
        [outcome] = await asyncio.gather(loom.get_dead_letter(oldest.id), return_exceptions=True)
        return isinstance(outcome, DeadLetterNotFound)

    await eventually(is_gone)
    assert len(await loom.list_dead_letters(limits.PAGE_ITEMS)) == limits.DEAD_LETTERS


async def test_on_the_command_line(team, tmp_path):
    letter, shell = await letter_from(team, "manager"), Shell(team.env)
    assert letter.id in await shell.ok("dead-letters")

    shown = await shell.ok(f"dead-letter show {letter.id}")
    (tmp_path / "fixed").write_text(shown.replace("\\xe9", 'é"}'))
    fixed = shlex.quote(str(tmp_path / "fixed"))

    assert "1 is applied" in await shell.ok(f"dead-letter replay {letter.id} --body {fixed}")
    assert (await team.admin.get("T-1")).title == "Café"
    assert "replayed by admin" in await shell.ok("dead-letters")
    await shell.ok(f"dead-letter discard {letter.id}")
    assert "no dead letter" in await shell.refused(f"dead-letter discard {letter.id}")


async def test_over_http(stack, team):
    path = f"/v1/dead-letters/{(await letter_from(team, 'manager')).id}"
    async with caller(stack, team.token) as api:
        assert (await api.get(path)).json()["body"].endswith("Caf\\xe9")
        replayed = await api.post(f"{path}/replay", json={"body": body(title="Fix")})
        assert outcomes(replayed.json()["replies"]) == ["ok"]
        assert (await api.delete(path)).status_code == 200
        assert refusal(await api.get(path)) == (404, "DEAD_LETTER_NOT_FOUND")
