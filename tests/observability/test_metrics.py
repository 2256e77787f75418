"""What the metrics show, and the alerts on them."""

import asyncio
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from taskloom import TaskNotFound
from tests.observability.promtool import promtool
from tests.observability.watching import get, samples, until_value, value
from tests.support.environment import CHECKOUT
from tests.support.local_server import LocalServer
from tests.support.wire import request

ALERTS, CASES = CHECKOUT / "deploy" / "alerts.yml", Path(__file__).with_name("alert_cases.yml")
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]


def is_zero(number):
    return number == 0


async def test_the_writer_counts_commands_refusals_messages_and_dead_letters(stack, loom, wire):
    async def counts():
        port = stack.monitors["writer"]
        return [
            await value(port, "commands_total"),
            await value(port, "command_refusals_total", code="TASK_NOT_FOUND"),
            await value(port, "command_seconds_count"),
            await value(port, "dead_letters_stored_total"),
        ]

    before = await counts()
    await wire.send([request("task.create", title="x") for _ in range(5)])
    await wire.send(b"unreadable")
    with pytest.raises(TaskNotFound):
        await loom.claim("none")

    assert [now - then for now, then in zip(await counts(), before, strict=True)] == [6, 1, 3, 1]


async def test_the_gateway_shows_each_service_that_is_down_and_then_that_it_has_caught_up(
    stack, team, wire
):
    loom, port = team.admin, stack.monitors["front"]
    await loom.create("First", id="first")
    await loom.create("Second", depends_on=["first"])
    await loom.claim("first", start=True)
    await loom.complete("first")
    await loom.create("Leased", id="leased")
    await loom.claim("leased", lease_seconds=1)
    await stack.kill("writer")
    await wire.post(request("task.create", title="Waiting"))
    lags = [
        ("command_messages_waiting", {}),
        ("command_lag_seconds", {}),
        ("consumer_lag_events", {"consumer": "projector"}),
        ("consumer_lag_seconds", {"consumer": "projector"}),
        ("resolver_waiting_tasks", {}),
        ("clock_lag_seconds", {}),
    ]

    await until_value(port, "partition_writers", is_zero, partition="0")
    for name, labels in lags:
        await until_value(port, name, lambda number: 0 < number < 600, **labels)
    await asyncio.gather(
        stack.start("writer"),
        stack.start_process("rest", "writer", "resolver", "projector", "clock"),
    )

    for name in ("partition_writers", "partition_standbys"):
        await until_value(port, name, lambda number: number == 1, partition="0")
    for name, labels in [*lags, ("consumer_lag_events", {"consumer": "relay"})]:
        await until_value(port, name, is_zero, **labels)


async def test_sessions_are_counted_by_whether_their_dispatcher_is_heard(stack, team, database):
    loom, port = team.admin, stack.monitors["front"]
    await database.execute("DELETE FROM agents")
    dispatcher = await team.join("runner", "dispatcher")
    await dispatcher.command(
        "agent.register", dispatcher="d", agent="a", runtime="r", max_sessions=3, max_minutes=9
    )
    task = await loom.create("Launched", assign_to="a")
    await until_value(port, "launches_waiting", bool)
    start = {"step": "start", "seconds": 600, "secret_hash": "1" * 64}
    await dispatcher.command(
        "launch.reserve", dispatcher="d", task=task.id, launch=task.launches[0].id, **start
    )
    await loom.command("agent.pause", agent="a")

    await until_value(port, "agents_paused", lambda number: number == 1)
    assert await value(port, "sessions", dispatcher="online") == 1
    assert await value(port, "session_slots") == 3
    await database.execute(
        "UPDATE agents SET document = "
        """jsonb_set(document::jsonb, '{stations,d,seen_at}', '"2000-01-01T00:00:00Z"')"""
    )
    await until_value(port, "sessions", lambda number: number == 1, dispatcher="silent")


async def test_metrics_name_no_tenant_and_leave_the_public_port_for_the_monitor_port(stack, wire):
    await wire.send(request("task.create", task="merger", title="merger"))
    await wire.send(request("merger.unknown"))

    for port in stack.monitors.values():
        assert not re.search(
            f"merger|{wire.workspace}|{wire.key}", (await get(port, "/metrics")).text
        )
    assert (await get(stack.settings["port"], "/metrics")).status_code == 404


async def test_up_shows_every_metric_of_the_rules_and_the_manual_at_one_address(tmp_path):
    with closing(LocalServer(tmp_path / "home", tmp_path)) as server:
        port = urlsplit(server.up()["url"]).port
        await get(port, "/v1/tasks")
        shown, text = await samples(port), (await get(port, "/metrics")).text
        assert await value(port, "commands_total", process="writer") > 0

    promtool("check", "metrics", given=text)
    names = {sample.name for sample in shown if sample.name.startswith("taskloom_")}
    in_rules = {name for rule in RULES for name in re.findall(r"taskloom_\w+", rule["expr"])}
    in_manual = set(re.findall(r"taskloom_\w+", (CHECKOUT / "docs" / "monitoring.md").read_text()))
    assert in_rules <= names
    assert in_manual == {re.sub("_(bucket|count|sum)$", "", name) for name in names}
    assert "[info" in (server.home / "logs" / "writer.log").read_text()


def test_each_alert_fires_on_its_fault_and_not_on_a_healthy_server(tmp_path):
    cases = yaml.safe_load(CASES.read_text())
    tests = [_promtool_test(cases["healthy"], {}, None)]
    tests += [_promtool_test(cases["healthy"], cases[r["alert"]], r["alert"]) for r in RULES]
    suite = {"rule_files": [str(ALERTS)], "evaluation_interval": "1m", "tests": tests}
    (tmp_path / "tests.yml").write_text(yaml.safe_dump(suite))

    promtool("check", "rules", ALERTS)
    promtool("test", "rules", tmp_path / "tests.yml")


def _promtool_test(healthy, fault, alert):
    """After a quarter of an hour, this alert fires and no other."""
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    return {
        "interval": "1m",
        "input_series": [
            {"series": series, "values": values} for series, values in (healthy | fault).items()
        ],
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": "15m",
                "exp_samples": firing,
            }
        ],
    }
