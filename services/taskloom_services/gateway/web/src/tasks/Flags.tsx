import {
  CalendarClock,
  CirclePause,
  Clock,
  Link2Off,
  RotateCcw,
  TriangleAlert,
} from "lucide-preact";
import type { LiveCard } from "../generated/types";
import { cardOf, FINISHED } from "../state/cards";
import { now } from "../state/clock";
import { Badge } from "../ui/Badge";
import { formatDay } from "../ui/format";
import type { Mark } from "./marks";

function flagOf(card: LiveCard): Mark | undefined {
  const hasPassed = (moment: string) => Date.parse(moment) <= now.value;
  if (FINISHED.includes(card.status)) return undefined;
  if (card.alert) return { label: "Needs you", icon: TriangleAlert, tone: "amber" };
  if (card.on_hold) return { label: "On hold", icon: CirclePause, tone: "blue" };
  if (card.stuck_on.length > 0) return { label: "Stuck", icon: Link2Off, tone: "red" };
  if (card.overdue_at && hasPassed(card.overdue_at))
    return { label: "Overdue", icon: Clock, tone: "amber" };
  if (card.retry_at) return { label: "Will retry", icon: RotateCcw, tone: "grey" };
  if (card.scheduled_at && !hasPassed(card.scheduled_at))
    return { label: "Scheduled", icon: CalendarClock, tone: "grey" };
  if (!card.due) return undefined;
  return {
    label: `Due ${formatDay(Date.parse(card.due))}`,
    icon: CalendarClock,
    tone: hasPassed(card.due) ? "red" : "grey",
  };
}

/** The most pressing thing about a task that its status does not say. */
export function Flag({ card }: { card: LiveCard }) {
  const flag = flagOf(card);
  return (
    flag && (
      <Badge tone={flag.tone} icon={flag.icon}>
        {flag.label}
      </Badge>
    )
  );
}

export function Tags({ tags, most }: { tags: string[]; most?: number }) {
  return (
    <>
      {tags.slice(0, most).map((tag) => (
        <Badge key={tag}>{tag}</Badge>
      ))}
    </>
  );
}

export function ProjectName({ card: { project } }: { card: LiveCard }) {
  return (
    <bdi class="project truncate muted small">{project && (cardOf(project)?.title ?? project)}</bdi>
  );
}
