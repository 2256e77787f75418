import { query } from "../api/client";
import { KINDS, PRIORITIES, STATUSES } from "../generated/tables";
import { cardOf, cards, FINISHED } from "../state/cards";
import { useLive } from "../state/useLive";
import type { Choice } from "../ui/fields";
import { capitalize } from "../ui/format";
import { STATUS_MARKS } from "./marks";

const named = (value: string): Choice => ({ value, label: capitalize(value) });

export const PRIORITY_CHOICES = PRIORITIES.map(named);
export const KIND_CHOICES = KINDS.map(named);
export const TASK_KINDS = KINDS.filter((kind) => kind !== "project");
export const TASK_KIND_CHOICES = TASK_KINDS.map(named);
export const STATUS_CHOICES = STATUSES.map((value) => ({
  value,
  label: STATUS_MARKS[value].label,
}));

/** Read afresh wherever it is shown, since a new actor comes with no event. */
export function useActorChoices(chosen?: string | null): Choice[] {
  const { value } = useLive("actors", () => query("actor.list", {}), { staleAfter: () => false });
  return including(chosen, value?.actors.map(({ name }) => name) ?? []).map((name) => ({
    value: name,
    label: name,
  }));
}

function including(chosen: string | null | undefined, values: string[]): string[] {
  return chosen && !values.includes(chosen) ? [...values, chosen] : values;
}

/** The open projects, and the chosen one whatever its status. */
export function projectChoices(chosen: string | undefined): Choice[] {
  const open = cards.value.filter(
    (card) => card.kind === "project" && !FINISHED.includes(card.status),
  );
  const ids = including(
    chosen,
    open.map(({ id }) => id),
  );
  return ids.map((id) => ({ value: id, label: cardOf(id)?.title ?? id }));
}
