import { query } from "../api/client";
import type { Event, Note } from "../generated/types";
import { about, useLive } from "../state/useLive";

interface Page<Item> {
  items: Item[];
  more: boolean;
}

/** Reads an append-only record to its end, starting after the last item that is already known. */
export async function readOn<Item>(
  known: Item[] | undefined,
  pageAfter: (last?: Item) => Promise<Page<Item>>,
): Promise<Item[]> {
  const { items, more } = await pageAfter(known?.at(-1));
  if (known && items.length === 0) return known;
  const all = [...(known ?? []), ...items];
  return more && items.length > 0 ? readOn(all, pageAfter) : all;
}

export function useNotes(task: string) {
  async function pageAfter(last?: Note) {
    const { notes, more } = await query("note.list", { task, after: last?.seq });
    return { items: notes, more };
  }
  return useLive<Note[]>(task, (known) => readOn(known, pageAfter), about(task));
}

export function useTaskEvents(task: string, types: string[] = []) {
  async function pageAfter(last?: Event) {
    const { events, after, head } = await query("event.list", {
      task,
      event_type: types,
      after: Number(last?.id ?? 0),
    });
    return { items: events, more: after < head };
  }
  return useLive<Event[]>(task, (known) => readOn(known, pageAfter), about(task));
}
