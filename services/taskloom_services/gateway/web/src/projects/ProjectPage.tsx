import { Info } from "lucide-preact";
import { NewTaskButton } from "../actions/NewTaskButton";
import { query } from "../api/client";
import { WAITING } from "../generated/tables";
import type { ProjectStatus, Status } from "../generated/types";
import { PageBar } from "../shell/PageBar";
import { changed, go, route, withTask } from "../state/route";
import { useLive } from "../state/useLive";
import { STATUS_MARKS, StatusLabel } from "../tasks/marks";
import { IconButton } from "../ui/Button";
import { formatCount, formatUsage, plural } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { ProgressBar } from "../ui/ProgressBar";
import { Tabs } from "../ui/Tabs";
import { Graph } from "./Graph";
import { Timeline } from "./Timeline";

const MOST_DONE_FIRST: Status[] = [
  "completed",
  "in_review",
  "in_progress",
  "claimed",
  "failed",
  "blocked",
  "pending",
];

export function ProjectPage({ id }: { id: string }) {
  const live = useLive(id, () => query("project.status", { project: id }));
  const shown = route.value.show === "timeline" ? "timeline" : "graph";
  return (
    <>
      <PageBar
        title={live.value?.project.title ?? id}
        detail={live.value && plural(live.value.total, "task")}
      >
        <IconButton icon={Info} label="Project details" onClick={() => go(withTask(id))} />
        <NewTaskButton />
      </PageBar>
      <Loaded live={live}>
        {(status) => (
          <>
            <Summary status={status} />
            <Tabs
              label="About the project"
              names={["graph", "timeline"]}
              current={shown}
              routeTo={(show) => changed({ show })}
            />
            {shown === "graph" ? (
              <Graph project={id} criticalPath={status.critical_path} />
            ) : (
              <Timeline project={id} />
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Summary({
  status: { project, counts, total, percent, usage },
}: {
  status: ProjectStatus;
}) {
  const present = MOST_DONE_FIRST.map((status) => ({
    status,
    tone: STATUS_MARKS[status].tone,
    count: counts[status] ?? 0,
  })).filter(({ count }) => count > 0);
  return (
    <div class="project-summary stack">
      <div class="row wrap">
        <strong>{Math.floor(percent)}% done</strong>
        {present.map(({ status, count }) => (
          <Link
            key={status}
            class="labelled muted"
            to={{ view: "list", project: project.id, status }}
          >
            <StatusLabel status={status} />
            <span class="count">{formatCount(count)}</span>
          </Link>
        ))}
        <span class="grow" />
        {usage.cost > 0 && <span class="muted">{formatUsage(usage)}</span>}
      </div>
      <ProgressBar
        shares={present.filter(({ status }) => !WAITING.includes(status))}
        total={total - (counts.cancelled ?? 0)}
      />
    </div>
  );
}
