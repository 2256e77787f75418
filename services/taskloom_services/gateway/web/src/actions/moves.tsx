import {
  Ban,
  Check,
  CircleX,
  CornerUpLeft,
  Hand,
  LogOut,
  MessageSquareReply,
  Pause,
  Play,
  RotateCcw,
  Send,
  UserPlus,
} from "lucide-preact";
import type { VNode } from "preact";
import { command } from "../api/client";
import type { MoveName } from "../generated/tables";
import type { Task } from "../generated/types";
import { showOverlay } from "../state/overlay";
import { AssignDialog } from "./AssignDialog";
import { type Action, type Offer, reporting } from "./action";
import { CancelDialog, cancelLabel } from "./CancelDialog";
import { canMove, hasRole } from "./legality";
import {
  BlockDialog,
  FailDialog,
  HandInDialog,
  RejectDialog,
  ReleaseDialog,
  UnblockDialog,
} from "./moveDialogs";

type Face = Omit<Action, "run">;

function asking(move: MoveName, face: Face, dialog: (task: Task) => VNode): Offer {
  return (task) => canMove(task, move) && { ...face, run: () => showOverlay(dialog(task)) };
}

function atOnce(
  move: MoveName,
  face: Face,
  done: string,
  send: (task: Task) => Promise<unknown>,
): Offer {
  return (task) =>
    canMove(task, move) && { ...face, run: () => reporting(`${done} ${task.id}`, send(task)) };
}

function sameAgentAgain(task: Task) {
  return { task: task.id, keep_assignment: task.assigned_to !== null && hasRole("manager") };
}

export const assign = asking("task.assign", { label: "Assign", icon: UserPlus }, (task) => (
  <AssignDialog task={task} />
));
export const reject = asking("task.reject", { label: "Reject", icon: CornerUpLeft }, (task) => (
  <RejectDialog task={task} />
));
export const release = asking("task.release", { label: "Release", icon: LogOut }, (task) => (
  <ReleaseDialog task={task} />
));
export const cancel: Offer = (task) =>
  canMove(task, "task.cancel") && {
    label: cancelLabel(task),
    icon: Ban,
    run: () => showOverlay(<CancelDialog task={task} />),
  };
export const unblock = asking(
  "task.unblock",
  { label: "Answer", icon: MessageSquareReply },
  (task) => <UnblockDialog task={task} />,
);
const block = asking("task.block", { label: "Put on hold", icon: Pause }, (task) => (
  <BlockDialog task={task} />
));
const fail = asking("task.fail", { label: "Mark as failed", icon: CircleX }, (task) => (
  <FailDialog task={task} />
));
const submit = asking("task.submit", { label: "Submit for review", icon: Send }, (task) => (
  <HandInDialog task={task} move="task.submit" />
));
const complete = asking("task.complete", { label: "Complete", icon: Check }, (task) => (
  <HandInDialog task={task} move="task.complete" />
));

// The version makes sure that what is approved is the work that was on screen.
export const approve = atOnce(
  "task.approve",
  { label: "Approve", icon: Check, look: "primary" },
  "Approved",
  (task) => command("task.approve", { task: task.id, expected_version: task.version }),
);
export const retry = atOnce("task.retry", { label: "Retry", icon: RotateCcw }, "Retrying", (task) =>
  command("task.retry", sameAgentAgain(task)),
);
export const reactivate = atOnce(
  "task.reactivate",
  { label: "Reactivate", icon: RotateCcw },
  "Reactivated",
  (task) => command("task.reactivate", { task: task.id }),
);
const reopen = atOnce("task.reopen", { label: "Reopen", icon: RotateCcw }, "Reopened", (task) =>
  command("task.reopen", { task: task.id }),
);
const claim = atOnce("task.claim", { label: "Claim", icon: Hand }, "Claimed", (task) =>
  command("task.claim", { task: task.id, start: true }),
);
const start = atOnce("task.start", { label: "Start", icon: Play }, "Started", (task) =>
  command("task.start", { task: task.id, attempt: task.attempt }),
);

/** The moves that carry a task forward. */
export const MAIN_MOVES = [
  approve,
  reject,
  unblock,
  assign,
  claim,
  start,
  complete,
  retry,
  reopen,
  reactivate,
];
export const OTHER_MOVES = [submit, release, block, fail, cancel];
