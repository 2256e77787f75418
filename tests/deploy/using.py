"""What an operator does first with a deployment that runs."""

import json

from tests.support.environment import TASKLOOM


def client_variables(operator, url):
    return {
        "TASKLOOM_URL": url,
        "TASKLOOM_CA_FILE": operator.secrets / "ca.crt",
        "TASKLOOM_TOKEN_FILE": operator.secrets / "admin.token",
    }


async def make_admin(operator, native, container):
    made = json.loads(await native.execute(container, "admin-token", "--json"))
    (operator.secrets / "admin.token").write_text(made["token"])


async def finish_a_task(operator, native, gateway):
    """Returns the ids of all that are completed."""
    url = native.url(gateway)
    await operator.follow("Connect", instead={"https://localhost:7420": url})
    completed = ("list", "--json", "--status=completed")
    listed = await operator.run(TASKLOOM, *completed, **client_variables(operator, url))
    return sorted(task["id"] for task in json.loads(listed)["tasks"])
