import { signal } from "@preact/signals";
import { BLANK_CARD, PASSING_FIELDS } from "../generated/tables";
import type { Event, LiveCard, Status } from "../generated/types";

export const FINISHED: Status[] = ["completed", "cancelled"];

/** More finished cards than this are forgotten, and paged from the server if they are wanted. */
const FINISHED_KEPT = 500;
const CARD_FIELDS = Object.keys(BLANK_CARD) as (keyof LiveCard)[];
const CLEARED = pick(BLANK_CARD, PASSING_FIELDS);

type Facts = Partial<LiveCard> & { unblocked_tasks?: string[]; blocked_tasks?: string[] };

let byId = new Map<string, LiveCard>();

/** Every open or failed task and the latest finished ones, oldest first. */
export const cards = signal<LiveCard[]>([]);

/** Whoever calls this while rendering is drawn again when the cards change. */
export function cardOf(id: string): LiveCard | undefined {
  return cards.value && byId.get(id);
}

export function replaceCards(snapshot: LiveCard[]): void {
  byId = new Map(snapshot.map((card) => [card.id, card]));
  cards.value = snapshot;
}

export function applyToCards(events: Event[]): void {
  for (const event of events) if (event.type.startsWith("task.")) apply(event);
  forgetOldFinished();
  cards.value = [...byId.values()];
}

export function latestFirst(one: LiveCard, other: LiveCard): number {
  return one.updated_at < other.updated_at ? 1 : -1;
}

/** Those fields of a card that a task or an event has. */
export function cardFieldsOf(source: Partial<LiveCard>): Partial<LiveCard> {
  return pick(source, CARD_FIELDS);
}

function pick(source: Partial<LiveCard>, fields: readonly (keyof LiveCard)[]): Partial<LiveCard> {
  return Object.fromEntries(
    fields.filter((name) => name in source).map((name) => [name, source[name]]),
  );
}

function apply({ subject, time, data }: Event): void {
  const facts = data as Facts;
  const known = byId.get(subject);
  if (known || facts.priority) {
    const card = { ...(known ?? BLANK_CARD), ...CLEARED, ...cardFieldsOf(facts), id: subject };
    if (card.version !== known?.version) card.updated_at = time;
    byId.set(subject, card);
  }
  move(facts.unblocked_tasks, "pending");
  move(facts.blocked_tasks, "blocked");
}

function move(ids: string[] | undefined, status: Status): void {
  for (const id of ids ?? []) {
    const card = byId.get(id);
    if (card) byId.set(id, { ...card, status });
  }
}

function forgetOldFinished(): void {
  const finished = [...byId.values()].filter(
    (card) => FINISHED.includes(card.status) && card.kind !== "project",
  );
  if (finished.length < 2 * FINISHED_KEPT) return;
  for (const card of finished.sort(latestFirst).slice(FINISHED_KEPT)) byId.delete(card.id);
}
