import { computed } from "@preact/signals";
import { KINDS, PRIORITIES, STATUSES } from "../generated/tables";
import { cardOf, cards, FINISHED } from "../state/cards";
import { actors } from "../state/workspace";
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

export const actorChoices = computed(() =>
  actors.value.map(({ name }) => ({ value: name, label: name })),
);

/** The open projects, and the chosen one whatever its status. */
export function projectChoices(chosen: string | undefined): Choice[] {
  const open = cards.value.filter(
    (card) => card.kind === "project" && !FINISHED.includes(card.status),
  );
  const ids = new Set([...open.map((card) => card.id), ...(chosen ? [chosen] : [])]);
  return [...ids].map((id) => ({ value: id, label: cardOf(id)?.title ?? id }));
}
