import pytest

from taskloom.errors import Forbidden
from taskloom_services.foundation.settings import SetupError
from taskloom_services.gateway.sso.identity import identity_of
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.local.settings import LocalSettings

COMPLETE = {"ISSUER": "https://id.invalid", "AUDIENCE": "taskloom", "ROLE_CLAIM": "role"}


def test_no_claim_gives_a_role_unless_a_setting_names_it():
    with pytest.raises(Forbidden, match="no role"):
        identity_of({"sub": "ada", "role": "admin", "groups": ["admin"]}, SignOnSettings())


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["viewer", 7, "manager", "other"]}}),
        ("https://shop.invalid/role", {"https://shop.invalid/role": "manager"}),
    ],
)
def test_a_claim_may_be_nested_or_named_by_a_url(name, claims):
    identity = identity_of({"sub": "ada", **claims}, SignOnSettings(role_claim=name))

    assert (identity.workspace, identity.role, identity.human) == ("default", "manager", False)


def test_subjects_that_are_no_legal_names_get_distinct_legal_ones():
    settings = SignOnSettings(role_claim="role")
    subjects = ["auth0|42", "auth0:42", "system", "|", "x" * 200]

    actors = {identity_of({"sub": each, "role": "worker"}, settings).actor for each in subjects}

    assert len(actors) == len(subjects)
    assert {identity_of({"sub": a, "role": "worker"}, settings).actor for a in actors} == actors


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"ISSUER": ""}, "TASKLOOM_OIDC_ISSUER"),
        ({"ISSUER": "http://id.invalid"}, "https://"),
        ({"AUDIENCE": ""}, "TASKLOOM_OIDC_AUDIENCE"),
        ({"ROLE_CLAIM": ""}, "TASKLOOM_OIDC_GROUP_ROLES"),
        ({"GROUP_ROLES": '{"ops": "system"}'}, "TASKLOOM_OIDC_GROUP_ROLES"),
        ({"GROUP_ROLES": "ops=admin"}, "group_roles"),
    ],
)
def test_an_incomplete_or_wrong_setting_is_named(monkeypatch, change, named):
    for name, value in (COMPLETE | change).items():
        monkeypatch.setenv(f"TASKLOOM_OIDC_{name}", value)

    with pytest.raises(SetupError, match=named):
        LocalSettings.from_environment()
