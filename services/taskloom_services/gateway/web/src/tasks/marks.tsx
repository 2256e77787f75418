import {
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CircleX,
  Contrast,
  Eye,
  type LucideIcon,
  OctagonAlert,
} from "lucide-preact";
import type { Priority, Status } from "../generated/types";
import { capitalize } from "../ui/format";
import type { Tone } from "../ui/tone";

export interface Mark {
  label: string;
  icon: LucideIcon;
  tone: Tone;
}

/** Each has its own shape, so colour is never the only sign. */
export const STATUS_MARKS: Record<Status, Mark> = {
  blocked: { label: "Blocked", icon: CircleDashed, tone: "amber" },
  pending: { label: "Pending", icon: Circle, tone: "grey" },
  claimed: { label: "Claimed", icon: CircleDot, tone: "teal" },
  in_progress: { label: "In progress", icon: Contrast, tone: "blue" },
  in_review: { label: "In review", icon: Eye, tone: "violet" },
  completed: { label: "Completed", icon: CircleCheck, tone: "green" },
  failed: { label: "Failed", icon: CircleX, tone: "red" },
  cancelled: { label: "Cancelled", icon: CircleMinus, tone: "grey" },
};

const BARS = [1, 2, 3];
const BARS_LIT = { low: 1, medium: 2, high: 3 };

function MarkIcon({ label, icon: Icon, tone }: Mark) {
  return (
    <Icon class="toned" data-tone={tone} role="img" aria-label={label}>
      <title>{label}</title>
    </Icon>
  );
}

export function StatusIcon({ status }: { status: Status }) {
  return <MarkIcon {...STATUS_MARKS[status]} />;
}

export function StatusLabel({ status }: { status: Status }) {
  return (
    <span class="labelled">
      <StatusIcon status={status} />
      <span class="truncate" aria-hidden="true">
        {STATUS_MARKS[status].label}
      </span>
    </span>
  );
}

export function PriorityIcon({ priority }: { priority: Priority }) {
  const label = `${capitalize(priority)} priority`;
  if (priority === "critical") return <MarkIcon label={label} icon={OctagonAlert} tone="red" />;
  return (
    <svg class="muted" width="16" height="16" fill="currentColor" role="img">
      <title>{label}</title>
      {BARS.map((bar) => (
        <rect
          key={bar}
          x={4.5 * bar - 2.5}
          y={11 - 3 * bar}
          width="3"
          height={2 + 3 * bar}
          rx="1"
          opacity={bar <= BARS_LIT[priority] ? 1 : 0.25}
        />
      ))}
    </svg>
  );
}
