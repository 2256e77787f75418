import {
  ChevronDown,
  ChevronsUp,
  Circle,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CircleX,
  Contrast,
  Equal,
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

const PRIORITY_ICONS: Record<Priority, LucideIcon> = {
  critical: OctagonAlert,
  high: ChevronsUp,
  medium: Equal,
  low: ChevronDown,
};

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
  const tone = priority === "critical" ? "red" : "grey";
  return (
    <MarkIcon
      label={`${capitalize(priority)} priority`}
      icon={PRIORITY_ICONS[priority]}
      tone={tone}
    />
  );
}
