import asyncio
import time
from dataclasses import replace

import pytest

from taskloom_services.dispatcher.credentials import Credential, CredentialError, github_app
from taskloom_services.dispatcher.credentials import github as api
from taskloom_services.dispatcher.git import GitError, remote
from taskloom_services.dispatcher.profiles import Profile
from tests.support import eventually
from tests.support.github import MockGitHub, Reply, problem
from tests.support.repositories import git


@pytest.fixture(autouse=True)
def without_pauses(monkeypatch):
    monkeypatch.setattr(api, "RETRY_PAUSES_SECONDS", (0, 0))
    monkeypatch.setattr(remote, "RETRY_PAUSES_SECONDS", ())


@pytest.fixture
def github(machine, tmp_path):
    with MockGitHub.serving(tmp_path / "github", machine.checkout) as serving:
        yield serving


@pytest.fixture
async def app(machine, github):
    return await configured(machine, github.profile_table)


@pytest.fixture
def credential(tmp_path):
    return Credential(tmp_path / "a launch's folder")


async def configured(machine, table):
    return await github_app(Profile(command=["true"], github=table), machine.repository)


def files_with(text, folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


async def test_a_local_repository_has_no_credential(machine, credential):
    await credential.revoke()

    assert await configured(machine, None) is None
    assert not credential.folder.exists()


async def test_one_token_is_minted_for_the_contents_of_one_repository(github, app, credential):
    await asyncio.gather(credential.issue(app), Credential(credential.folder).issue(app))
    await credential.renew(app)

    [grant] = github.grants.values()
    assert (grant.repositories, grant.permissions) == (["widgets"], {"contents": "write"})


async def test_git_pushes_with_the_token_and_leaves_it_nowhere(
    machine, github, app, credential, tmp_path
):
    git(tmp_path, "config", "--global", "credential.helper", f"store --file {tmp_path}/stored")
    await credential.issue(app)
    machine.remote = credential.remote(app)

    done = await machine.done("a", {"a": "1"})

    [token] = github.live_tokens
    assert git(github.bare, "rev-parse", "taskloom/a") == done.commit
    assert token not in repr(machine.remote)
    holders = {(path.parent, path.stat().st_mode & 0o777) for path in files_with(token, tmp_path)}
    assert holders == {(credential.folder, 0o600)}

    await credential.revoke()
    assert (github.live_tokens, files_with(token, tmp_path)) == ([], [])


async def test_the_token_is_offered_to_no_other_host_or_repository(
    machine, github, app, credential, tmp_path
):
    await credential.issue(app)
    with MockGitHub.serving(tmp_path / "other", machine.checkout) as other:
        for address in (f"{other.url}/acme/widgets.git", f"{github.url}/acme/widgets-2.git"):
            machine.remote = replace(credential.remote(app), address=address)
            with pytest.raises(GitError, match="could not read Username"):
                await machine.started("a")

    assert github.offered == other.offered == []


async def test_a_reviewers_token_fetches_and_cannot_push(machine, app, credential):
    await credential.issue(app, read_only=True)
    machine.remote = credential.remote(app)
    worktree = await machine.started("a")

    with pytest.raises(GitError, match="403"):
        await worktree.commit("Do a")


async def test_a_running_session_gets_the_renewed_token_and_both_are_revoked(
    machine, github, app, credential
):
    github.token_seconds = 300
    await credential.issue(app)
    machine.remote = credential.remote(app)

    await credential.renew(app)
    await machine.started("a")

    assert {token for _, token in github.offered} == {github.live_tokens[1]}
    await credential.revoke()
    await credential.renew(app)
    assert github.live_tokens == []


async def test_a_revocation_that_failed_is_resumed_and_brings_no_renewal(github, app, credential):
    github.token_seconds = 300
    await credential.issue(app)
    github.next_replies = [problem(503, "Service Unavailable")] * 3
    with pytest.raises(CredentialError, match="503"):
        await credential.revoke()

    await credential.renew(app)
    await Credential(credential.folder).revoke()

    assert [grant.revoked for grant in github.grants.values()] == [True]


async def test_a_token_that_was_revoked_just_before_a_crash_is_forgotten(github, app, credential):
    await credential.issue(app)
    github.grants[github.live_tokens[0]].revoked = True

    await credential.revoke()

    assert list(credential.folder.iterdir()) == []


async def test_a_launch_that_is_cancelled_while_minting_forgets_no_token(github, app, credential):
    issuing = asyncio.create_task(credential.issue(app))
    await eventually(credential.folder.exists)
    issuing.cancel()

    await credential.revoke()

    assert [grant.revoked for grant in github.grants.values()] == [True]


async def test_brief_trouble_is_retried(github, app, credential):
    github.next_replies = [Reply(502), problem(429, "Slow down", {"retry-after": 0})]

    await credential.issue(app)

    assert len(github.live_tokens) == 1


@pytest.mark.parametrize("kind", ["primary", "secondary", "retry-after"])
async def test_a_long_rate_limit_is_reported_without_another_request(github, app, credential, kind):
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 900}
    headers = {"primary": spent, "secondary": {}, "retry-after": {"retry-after": 120}}[kind]
    github.next_replies = [problem(403, "You have exceeded a rate limit", headers)]

    with pytest.raises(CredentialError, match="rate limit") as caught:
        await credential.issue(app)

    assert caught.value.retry_after >= 60
    assert len(github.api_requests) == 1


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"app_id": "1"}, "401.*App's id"),
        ({"repository": "acme/other"}, "404.*installed on it"),
        ({"repository": "acme/other", "installation_id": 77}, "422.*access to the repository"),
        ({"private_key_file": "absent.pem"}, "absent.pem cannot be read"),
        ({"private_key_file": __file__}, "not an RSA private key"),
        ({"repository": None}, "does not name a GitHub repository"),
    ],
)
async def test_a_wrong_setting_is_named(machine, github, credential, change, advice):
    with pytest.raises(CredentialError, match=advice) as caught:
        await credential.issue(await configured(machine, github.profile_table | change))

    assert caught.value.retry_after is None


@pytest.mark.parametrize(
    "address", ["git@github.com:acme/w.js.git", "https://github.com/acme/w.js/"]
)
async def test_the_repository_is_read_from_the_remotes_address(machine, github, address):
    git(machine.checkout, "remote", "add", "origin", address)

    app = await configured(machine, {"app_id": 1, "private_key_file": github.key_file})

    assert app.clone_url == "https://github.com/acme/w.js.git"


async def test_an_api_without_tls_is_refused_before_anything_is_sent(machine, github):
    with pytest.raises(CredentialError, match="https"):
        await configured(machine, github.profile_table | {"api_url": "http://github.example"})
