import { ChartGantt } from "lucide-preact";
import { query } from "../api/client";
import type { Stint } from "../generated/types";
import { cardOf } from "../state/cards";
import { now } from "../state/clock";
import { withTask } from "../state/route";
import { useLive } from "../state/useLive";
import { STATUS_MARKS, StatusIcon } from "../tasks/marks";
import { Actor } from "../ui/Actor";
import { Empty } from "../ui/Empty";
import { formatDuration, SECOND } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { TimeAxis } from "../ui/TimeAxis";

const LATEST_SHOWN = 300;
const ROW_HEIGHT = 30;

interface Span {
  from: number;
  to: number;
}

type Run = Stint & Span;

export function Timeline({ project }: { project: string }) {
  const live = useLive(project, () => query("project.timeline", { project, limit: LATEST_SHOWN }), {
    rest: SECOND,
  });
  return (
    <Loaded live={live}>
      {({ stints, truncated }) =>
        stints.length === 0 ? (
          <Empty
            icon={ChartGantt}
            title="Nobody has worked on it yet"
            text="Assign a task to an agent, or claim one. Each stretch of work is drawn here."
          />
        ) : (
          <>
            <Lanes stints={stints} />
            <footer class="legend">
              Each bar is a stretch of work, and its icon tells how it ended.
              {truncated && ` These are the latest ${LATEST_SHOWN}.`}
            </footer>
          </>
        )
      }
    </Loaded>
  );
}

function Lanes({ stints }: { stints: Stint[] }) {
  const runs = stints.map((stint) => ({
    ...stint,
    from: Date.parse(stint.started_at),
    to: stint.ended_at ? Date.parse(stint.ended_at) : now.value,
  }));
  const from = Math.min(...runs.map((run) => run.from));
  const whole = { from, to: Math.max(from + SECOND, ...runs.map((run) => run.to)) };
  const actors = [...new Set(runs.map((run) => run.actor))];
  return (
    <section class="scroll" aria-label="Timeline">
      <div class="lanes divided">
        <div>
          <span />
          <TimeAxis {...whole} />
        </div>
        {actors.map((actor) => (
          <Lane
            key={actor}
            actor={actor}
            runs={runs.filter((run) => run.actor === actor)}
            whole={whole}
          />
        ))}
      </div>
    </section>
  );
}

/** Gives each run the first row that is free when it starts. */
function inRows(runs: Run[]): { run: Run; row: number }[] {
  const busyUntil: number[] = [];
  return runs.map((run) => {
    const free = busyUntil.findIndex((end) => end <= run.from);
    const row = free < 0 ? busyUntil.length : free;
    busyUntil[row] = run.to;
    return { run, row };
  });
}

function Lane({ actor, runs, whole }: { actor: string; runs: Run[]; whole: Span }) {
  const placed = inRows(runs);
  const rows = 1 + Math.max(...placed.map(({ row }) => row));
  return (
    <div>
      <Actor name={actor} />
      <div class="track" style={{ height: `${rows * ROW_HEIGHT}px` }}>
        {placed.map(({ run, row }) => (
          <Bar key={`${run.task} ${run.from}`} run={run} row={row} whole={whole} />
        ))}
      </div>
    </div>
  );
}

function Bar({ run, row, whole }: { run: Run; row: number; whole: Span }) {
  const share = (duration: number) => `${(100 * duration) / (whole.to - whole.from)}%`;
  const status = run.outcome ?? "in_progress";
  const title = cardOf(run.task)?.title ?? run.task;
  return (
    <Link
      class="run"
      to={withTask(run.task, "history")}
      title={`${title}, attempt ${run.attempt}: ${formatDuration(run.to - run.from)}`}
      data-tone={STATUS_MARKS[status].tone}
      style={{
        left: share(run.from - whole.from),
        width: share(run.to - run.from),
        top: `${row * ROW_HEIGHT + 2}px`,
      }}
    >
      <StatusIcon status={status} />
      <bdi class="truncate">{title}</bdi>
    </Link>
  );
}
