"""Keys, workspaces and settings."""

import pytest

from taskloom.commands import WorkspaceSettings
from tests.rules.world import World

SECRET = "ab" * 32
NEW_KEY = {"actor": "kim", "role": "worker", "secret_hash": SECRET}
NEW_WORKSPACE = {"name": "second", "secret_hash": SECRET}


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("key.create", NEW_KEY),
        ("key.revoke", {"key": "ada"}),
        ("workspace.create", NEW_WORKSPACE),
        ("workspace.configure", {}),
        ("board.rebuild", {}),
    ],
)
def test_a_manager_does_not_administer(world, command, fields):
    assert world.refusal(command, by="boss", **fields).code == "FORBIDDEN"


def test_a_new_key_brings_an_agent_that_can_be_assigned_in_the_same_batch(world):
    world.send("key.create", by="root", **NEW_KEY)
    world.send("create", "a")

    assert world.send("assign", "a", actor="kim")["task"]["review_required"] is True


def test_a_secret_makes_one_key(world):
    world.send("key.create", by="root", **NEW_KEY)
    world.evict()

    assert world.refusal("key.create", by="root", **NEW_KEY).details["field"] == "secret_hash"


def test_an_agent_cannot_be_made_a_human(world):
    fields = NEW_KEY | {"actor": "ada", "human": True}
    assert world.refusal("key.create", by="root", **fields).details["field"] == "human"


def test_revoking_a_key_is_logged_once(world):
    for logged in ([("key.revoked", "ada")], []):
        world.send("key.revoke", by="root", key="ada")
        assert world.logged == logged


def test_revoking_an_unknown_key_is_refused(world):
    assert world.refusal("key.revoke", by="root", key="ghost").code == "KEY_NOT_FOUND"


def test_the_last_admin_key_stays_until_there_is_another(world):
    assert world.refusal("key.revoke", by="root", key="root").code == "FORBIDDEN"

    world.send("key.create", by="root", **NEW_KEY | {"role": "admin"})
    assert world.send("key.revoke", by="root", key="root")["key"] == "root"


def test_a_workspace_name_is_taken_from_the_batch_that_creates_it(world):
    world.send("workspace.create", by="root", **NEW_WORKSPACE)
    for _ in range(2):
        refusal = world.refusal("workspace.create", by="root", **NEW_WORKSPACE)
        assert refusal.code == "WORKSPACE_EXISTS"
        world.commit()


def test_only_the_first_workspace_creates_others():
    tenant = World("tenant")
    assert tenant.refusal("workspace.create", by="root", **NEW_WORKSPACE).code == "FORBIDDEN"


def test_configuring_changes_only_what_is_given_and_logs_only_a_change(world):
    world.send("workspace.configure", by="root", retry_backoff_seconds=1)
    for count in (1, 0):
        reply = world.send("workspace.configure", by="root", dependency_until="settled")
        changed = {"dependency_until": "settled", "retry_backoff_seconds": 1}
        assert reply["settings"] == WorkspaceSettings().model_dump() | changed
        assert len(world.logged) == count


def test_a_rebuild_of_the_board_is_asked_for_through_the_log(world):
    world.send("board.rebuild", by="root")
    assert world.logged == [("board.reset", world.ledger.workspace)]
