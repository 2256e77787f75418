import { ALLOWED, HELD, MOVES, type MoveName, RIGHTS, ROLE_NEEDED } from "../generated/tables";
import type { Commands, Key, Role, Task, Who } from "../generated/types";
import { workspace } from "../state/workspace";

export function hasRole(role: Role): boolean {
  const caller = workspace.value?.caller;
  return caller !== undefined && RIGHTS[caller.role].includes(role);
}

export function canSend(type: keyof Commands): boolean {
  return hasRole(ROLE_NEEDED[type]);
}

function holds(task: Task, caller: Key): boolean {
  const sameSession = task.session_id === null || task.session_id === caller.session_id;
  return HELD.includes(task.status) && task.assignee === caller.actor && sameSession;
}

const ENTITLED: Record<Who, (task: Task, caller: Key) => boolean> = {
  worker: () => true,
  manager: () => hasRole("manager"),
  holder: holds,
  "holder or manager": (task, caller) => hasRole("manager") || holds(task, caller),
  "whoever set the hold, or a manager": (task, caller) =>
    hasRole("manager") || task.hold_by === caller.actor,
  "reviewer or manager": (task, caller) =>
    (hasRole("manager") || task.reviewer === caller.actor) &&
    (caller.human || task.assignee !== caller.actor),
};

/** What the writer asks for beyond the lifecycle table. */
const CONDITIONS: Partial<Record<MoveName, (task: Task, caller: Key) => boolean>> = {
  "task.claim": (task, caller) =>
    (task.assigned_to ?? caller.actor) === caller.actor &&
    !(task.scheduled_at && Date.parse(task.scheduled_at) > Date.now()),
  "task.approve": (task) => task.dispatch?.handover?.check?.state !== "pending",
};

export function canMove(task: Task, move: MoveName): boolean {
  const caller = workspace.value?.caller;
  if (!caller || !canSend(move)) return false;
  const table =
    task.kind === "project" ? ALLOWED.project : task.hold === null ? ALLOWED.task : ALLOWED.on_hold;
  return (
    table[task.status].includes(move) &&
    ENTITLED[MOVES[move].who](task, caller) &&
    (CONDITIONS[move]?.(task, caller) ?? true)
  );
}

export function canEdit(task: Task): boolean {
  const caller = workspace.value?.caller;
  if (!caller || !canSend("task.update")) return false;
  if (hasRole("manager")) return true;
  return HELD.includes(task.status) ? holds(task, caller) : task.created_by === caller.actor;
}
