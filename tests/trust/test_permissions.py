"""What a token lets a plain NATS client do, and what it does not."""

import nats
import nats.errors
import pytest

from taskloom.tokens import Token
from tests.support import Stack, Team
from tests.support.plain import Plain, next_json, request


async def test_a_plain_client_commands_queries_and_follows_its_workspace(plain: Plain) -> None:
    events = await plain.subscribe(f"taskloom.events.{plain.workspace}.>")
    boards = await plain.subscribe(f"taskloom.board.{plain.workspace}")

    reply = await plain.ask("commands", "task.create", task="login", title="Fix login")

    assert reply["result"]["task"]["id"] == "login"
    assert await plain.titles() == ["Fix login"]
    [event] = await next_json(events)
    assert (event["type"], event["subject"]) == ("task.created", "login")
    assert event["data"]["actor"] == "ada"
    while (board := await next_json(boards))["seq"] < reply["seq"]:
        pass
    assert board["counts"]["pending"] == 1


async def test_a_client_cannot_act_as_anybody_else(
    team: Team, plain: Plain, stranger: Plain
) -> None:
    admin = Token.parse(team.token).key
    senders = [
        f"{stranger.workspace}.{stranger.key}",
        f"{stranger.workspace}.{plain.key}",
        f"{plain.workspace}.{admin}",
        f"{plain.workspace}.system",
        f"*.{plain.key}",
    ]
    for sender in senders:
        for prefix in ("commands", "queries", "partitions.0"):
            await assert_cannot_publish(plain, f"taskloom.{prefix}.{sender}.x")

    await plain.create("Genuine")
    assert await plain.titles() == ["Genuine"]
    assert await stranger.titles() == []


async def test_a_client_cannot_forge_what_the_server_says(plain: Plain) -> None:
    for subject in (
        plain.subject("replies"),
        f"taskloom.events.{plain.workspace}.key.revoked",
        f"taskloom.board.{plain.workspace}",
        f"taskloom.dead.{plain.workspace}",
    ):
        await assert_cannot_publish(plain, subject)


async def test_a_client_has_no_jetstream_or_system_api(plain: Plain) -> None:
    for subject in (
        "$JS.API.INFO",
        "$JS.API.STREAM.PURGE.EVENTS",
        "$JS.API.CONSUMER.CREATE.COMMANDS",
        "$SYS.REQ.USER.AUTH",
        "$SYS.REQ.ACCOUNT.PING.CONNZ",
    ):
        await assert_cannot_publish(plain, subject)


async def test_a_client_cannot_listen_to_anybody_else(
    team: Team, plain: Plain, stranger: Plain
) -> None:
    for subject in (
        f"taskloom.events.{stranger.workspace}.>",
        f"taskloom.board.{stranger.workspace}",
        stranger.subject("replies"),
        f"taskloom.replies.{plain.workspace}.{Token.parse(team.token).key}.*",
        f"taskloom.replies.{plain.workspace}.>",
        f"taskloom.commands.{plain.workspace}.>",
        "taskloom.events.*.task.created",
        "taskloom.board.*",
        "$SYS.REQ.USER.AUTH",
        "_INBOX.>",
        ">",
    ):
        await plain.subscribe(subject)
        assert f'violation for subscription to "{subject.lower()}"' in await plain.next_error()


async def test_a_key_has_only_the_rights_of_its_role(team: Team, plain: Plain) -> None:
    task = await plain.create("Fix login")

    async with Plain.connect(team.nats_url, team.token) as admin:
        replies = [
            await plain.ask("commands", "task.cancel", task=task["id"]),
            await plain.ask("queries", "key.list"),
            await admin.ask("commands", "task.reconcile", task=task["id"]),
        ]

    assert [reply["error"]["code"] for reply in replies] == ["FORBIDDEN"] * 3


async def test_only_a_valid_token_connects(stack: Stack, team: Team) -> None:
    genuine = Token.parse(team.token)
    revoked = await team.admin.create_key("gone")
    await team.admin.revoke_key(revoked.key)
    logins = [
        {},
        {"token": "not a token"},
        {"token": genuine._replace(secret="x" * 43).text},
        {"token": genuine._replace(secret=genuine.secret_hash).text},
        {"token": genuine._replace(workspace="default").text},
        {"token": genuine._replace(key="system").text},
        {"token": revoked.token},
        {"user": "services", "password": genuine.text},
        {"user": "system", "password": genuine.text},
    ]

    for login in logins:
        async with nats.NATS() as client:
            with pytest.raises(nats.errors.Error, match="Authorization Violation"):
                await client.connect(stack.nats_url, allow_reconnect=False, **login)


async def assert_cannot_publish(plain: Plain, subject: str) -> None:
    await plain.nats.publish(subject, request("task.create", title="Forged"))
    assert f'violation for publish to "{subject.lower()}"' in await plain.next_error()
