import { signal } from "@preact/signals";
import { query, sessionEnded } from "../api/client";
import { asRefusal } from "../api/refusal";
import { readEvents } from "../api/stream";
import type { Event } from "../generated/types";
import { SECOND } from "../ui/format";
import { applyToCards, replaceCards } from "./cards";
import { pause } from "./clock";

const FIRST_RETRY = SECOND / 4;
const LONGEST_RETRY = 3 * SECOND;

/** A listener gets each batch of events, and null when a broken stream is back. */
type Listener = (events: Event[] | null) => unknown;

export const connection = signal<"connecting" | "live" | "lost">("connecting");
export const hasSnapshot = signal(false);
/** Whether the workspace has more open tasks than one snapshot holds. */
export const truncated = signal(false);
export const appliedSeq = signal(0);

const listeners = new Set<Listener>();
let waiting: Event[] = [];
let receivedSeq: number | null = null;

export function onEvents(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Keeps the cards right for as long as the session lasts. */
export async function follow(): Promise<void> {
  let delay = FIRST_RETRY;
  function onOpen() {
    if (connection.value === "lost") tell(null);
    connection.value = "live";
    delay = FIRST_RETRY;
  }
  while (!sessionEnded.value) {
    try {
      receivedSeq ??= await takeSnapshot();
      await readEvents(receivedSeq, onOpen, receive);
    } catch (error) {
      // The log ends before our position, as it does after a restore from a backup.
      if (asRefusal(error).code === "INVALID_COMMAND") receivedSeq = null;
    }
    connection.value = "lost";
    await pause(delay);
    delay = Math.min(2 * delay, LONGEST_RETRY);
  }
}

async function takeSnapshot(): Promise<number> {
  const snapshot = await query("board.cards", {});
  waiting = [];
  replaceCards(snapshot.cards);
  appliedSeq.value = snapshot.seq;
  truncated.value = snapshot.truncated;
  hasSnapshot.value = true;
  return snapshot.seq;
}

function receive(event: Event): void {
  receivedSeq = Number(event.id);
  if (waiting.push(event) > 1) return;
  requestAnimationFrame(applyWaiting);
  // A hidden tab gets no frames, and its events would pile up.
  setTimeout(applyWaiting, SECOND);
}

function applyWaiting(): void {
  const events = waiting;
  const last = events.at(-1);
  if (!last) return;
  waiting = [];
  applyToCards(events);
  appliedSeq.value = Number(last.id);
  tell(events);
}

function tell(events: Event[] | null): void {
  for (const listener of listeners) listener(events);
}
