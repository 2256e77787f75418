import type { LucideIcon } from "lucide-preact";
import type { Task } from "../generated/types";
import { announce, announceFailure } from "../state/toasts";
import type { Look } from "../ui/Button";

/** Something that the signed-in person may do now. */
export interface Action {
  label: string;
  icon: LucideIcon;
  look?: Look;
  run: () => unknown;
}

/** Gives nothing unless the task's state and the person's role allow it. */
export type Offer = (task: Task) => Action | false;

export function offered(task: Task, offers: Offer[]): Action[] {
  return offers.map((offer) => offer(task)).filter((action) => action !== false);
}

/** For an action with no form to show its outcome in. */
export function reporting(success: string, sending: Promise<unknown>): Promise<void> {
  return sending.then(() => announce(success), announceFailure);
}
