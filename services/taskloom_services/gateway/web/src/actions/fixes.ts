import {
  CalendarX,
  Check,
  FileDiff,
  Play,
  RotateCcw,
  Send,
  Unlink,
  Unplug,
  X,
} from "lucide-preact";
import { command } from "../api/client";
import type { CauseKind, Task } from "../generated/types";
import { go, withTask } from "../state/route";
import { type Action, type Offer, reporting } from "./action";
import { canEdit, canMove, canSend } from "./legality";
import { approve, assign, cancel, reactivate, release, retry, unblock } from "./moves";

function launchesOf(task: Task) {
  return task.dispatch?.launches ?? [];
}

export function unansweredRequest(task: Task) {
  const requests = launchesOf(task).flatMap(({ agent, permissions }) =>
    permissions.map((each) => ({ agent, ...each })),
  );
  return requests.find(({ allowed }) => allowed === null);
}

function answerPermission(allow: boolean): Offer {
  return (task) => {
    const asked = unansweredRequest(task);
    if (!asked || !canSend("permission.answer")) return false;
    const send = () => command("permission.answer", { task: task.id, request: asked.id, allow });
    return {
      label: allow ? "Allow" : "Deny",
      icon: allow ? Check : X,
      run: () => reporting(`${allow ? "Allowed" : "Denied"} the request on ${task.id}`, send()),
    };
  };
}

function redeliver(resend: boolean): Offer {
  return ({ id }) =>
    canSend("delivery.retry") && {
      label: resend ? "Send again" : "Check again",
      icon: resend ? Send : RotateCcw,
      run: () =>
        reporting(`Settling the prompt of ${id}`, command("delivery.retry", { task: id, resend })),
    };
}

const relaunch: Offer = (task) =>
  task.assigned_to !== null &&
  canMove(task, "task.assign") && {
    label: "Launch again",
    icon: RotateCcw,
    run: () =>
      reporting(
        `Launching ${task.id} again`,
        command("task.assign", {
          task: task.id,
          actor: task.assigned_to,
          review_required: task.review_required,
        }),
      ),
  };

const abandon: Offer = (task) =>
  canSend("launch.abandon") &&
  launchesOf(task).some(
    (launch) => launch.dispatcher && launch.state !== "settled" && !launch.abandoned,
  ) && {
    label: "Abandon session",
    icon: Unplug,
    run: () =>
      reporting(
        `Abandoned the session of ${task.id}`,
        command("launch.abandon", { task: task.id }),
      ),
  };

const unschedule: Offer = (task) =>
  canEdit(task) && {
    label: "Clear the schedule",
    icon: CalendarX,
    run: () =>
      reporting(
        `${task.id} can start now`,
        command("task.update", { task: task.id, scheduled_at: null }),
      ),
  };

const review: Offer = (task) =>
  canMove(task, "task.reject") && {
    label: "Review",
    icon: FileDiff,
    run: () => go(withTask(task.id, "review")),
  };

const quickApproval: Offer = (task) => {
  const action = approve(task);
  return action && { ...action, look: "plain" };
};

export function dropDependency(task: Task, dependency: string): Action | false {
  const send = () => command("task.undepend", { task: task.id, depends_on: [dependency] });
  return (
    canSend("task.undepend") &&
    task.depends_on.includes(dependency) && {
      label: "Drop dependency",
      icon: Unlink,
      run: () => reporting(`${task.id} no longer waits for ${dependency}`, send()),
    }
  );
}

export function resumeLaunching(agent: string): Action | false {
  return (
    canSend("agent.resume") && {
      label: "Resume",
      icon: Play,
      run: () => reporting(`Resumed ${agent}`, command("agent.resume", { agent })),
    }
  );
}

/** What can be done to a task about each reason why it is not moving. */
export const FIXES: Partial<Record<CauseKind, Offer[]>> = {
  permission: [answerPermission(true), answerPermission(false)],
  delivery_uncertain: [redeliver(false), redeliver(true)],
  launch_failing: [relaunch, assign, release, abandon],
  no_dispatcher: [assign, abandon],
  failed: [retry],
  retrying: [retry],
  cancelled: [reactivate],
  hold: [unblock],
  review: [review, quickApproval],
  overdue: [release],
  stuck: [(task) => dropDependency(task, task.stuck_on[0] ?? "")],
  empty_project: [cancel],
  assigned: [assign],
  ready: [assign],
  scheduled: [unschedule],
};
