import type { Board, Status } from "../generated/types";
import { StatusLabel } from "../tasks/marks";
import { TaskLink } from "../tasks/TaskName";
import { Actor } from "../ui/Actor";
import { Age } from "../ui/Age";
import { formatCount } from "../ui/format";
import { Link } from "../ui/Link";
import { Section } from "../ui/Section";
import { ShortList } from "../ui/ShortList";

const COUNTED: Status[] = ["in_progress", "pending", "blocked", "completed"];

export function Pulse({ counts }: { counts: Board["counts"] }) {
  return (
    <nav class="stats card" aria-label="Tasks by status">
      {COUNTED.map((status) => (
        <Link key={status} to={{ view: "list", status }}>
          <span class="muted">
            <StatusLabel status={status} />
          </span>
          <strong>{formatCount(counts[status] ?? 0)}</strong>
        </Link>
      ))}
    </nav>
  );
}

export function Running({ board }: { board: Board }) {
  if (board.active.length === 0) return null;
  return (
    <Section title="Running now" count={board.active_total}>
      <ShortList items={board.active}>
        {(card) => (
          <li key={card.id} class="entry row">
            <TaskLink id={card.id} />
            {card.assignee && <Actor name={card.assignee} />}
            <Age since={card.since} />
          </li>
        )}
      </ShortList>
    </Section>
  );
}
