import {
  CalendarClock,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  Clock,
  Eye,
  FolderX,
  Hourglass,
  Link2Off,
  MailQuestion,
  MessageCircleQuestion,
  Rocket,
  ShieldQuestion,
  Unplug,
} from "lucide-preact";
import type { CauseKind } from "../generated/types";
import type { Mark } from "../tasks/marks";

const MARKS: Partial<Record<CauseKind, Mark>> = {
  permission: { label: "Permission requests", icon: ShieldQuestion, tone: "amber" },
  delivery_uncertain: { label: "Uncertain deliveries", icon: MailQuestion, tone: "amber" },
  launch_failing: { label: "Failing launches", icon: Rocket, tone: "red" },
  paused: { label: "Paused", icon: CirclePause, tone: "amber" },
  no_dispatcher: { label: "No dispatcher", icon: Unplug, tone: "amber" },
  failed: { label: "Failed", icon: CircleX, tone: "red" },
  cancelled: { label: "Cancelled", icon: CircleMinus, tone: "grey" },
  hold: { label: "Questions and holds", icon: MessageCircleQuestion, tone: "blue" },
  review: { label: "Reviews", icon: Eye, tone: "violet" },
  overdue: { label: "Overdue", icon: Clock, tone: "amber" },
  stuck: { label: "Stuck", icon: Link2Off, tone: "red" },
  empty_project: { label: "Empty projects", icon: FolderX, tone: "grey" },
  ready: { label: "Ready", icon: CircleDashed, tone: "grey" },
  scheduled: { label: "Scheduled", icon: CalendarClock, tone: "grey" },
};

const UNDER_WAY: Mark = { label: "Under way", icon: Hourglass, tone: "grey" };

export function markOf(kind: CauseKind): Mark {
  return MARKS[kind] ?? UNDER_WAY;
}
