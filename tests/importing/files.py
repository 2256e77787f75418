"""Writing small sources, and planning their import with no server."""

import json
from pathlib import Path

from taskloom_services.importers import formats, planning, report
from taskloom_services.importers.formats.source import Source
from taskloom_services.importers.workspace import Workspace


def read(path):
    return Path(path).read_text("utf-8-sig")


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def issue(name, *, blocks=(), parent=None, links=(), **fields):
    links = [*(("blocks", each) for each in blocks), *links]
    links += [("parent-child", parent)] if parent else []
    dependencies = [{"depends_on_id": target, "type": kind} for kind, target in links]
    return {"id": name, "title": f"Do {name}", "dependencies": dependencies} | fields


def beads(*issues, path="issues.jsonl"):
    return write(path, "".join(f"{json.dumps(each)}\n" for each in issues))


def note(path, body="", **properties):
    front = "".join(f"{name}: {value}\n" for name, value in properties.items())
    return write(path, f"---\n{front}---\n{body}")


class Planned:
    def __init__(self, path, workspace=None, *, name=None, day_first=None, encoding=None):
        self.format, source = formats.recognise(Source(Path(path), encoding), name)
        rows = formats.read_rows(self.format, source, day_first)
        self.plan = planning.plan_import(rows, workspace or Workspace("root"))
        self.report = report.account_for(self.plan)
        self.tasks = {row.id: row.fields | {"notes": row.notes} for row in self.plan.steps}

    def __getitem__(self, task):
        return self.tasks[task]

    def each(self, field):
        return {name: task[field] for name, task in self.tasks.items() if field in task}

    @property
    def rows(self):
        return row_reasons(self.report)

    @property
    def links(self):
        return link_reasons(self.report)


def row_reasons(result):
    return {
        entry["task"] or entry["place"]: [why["reason"] for why in entry["why"]]
        for entry in result["rows"]
        if entry["why"]
    }


def link_reasons(result):
    return {
        (entry["task"], entry["target"]): entry["why"][0]["reason"]
        for entry in result["links"]
        if entry["why"]
    }
