import { PRIORITIES } from "../generated/tables";
import type { LiveCard, Status } from "../generated/types";
import { cardOf, cards, FINISHED, latestFirst } from "../state/cards";
import { filters } from "../state/route";
import { matcherFor } from "./search";
import { useDescriptionMatches, useFinishedTasks } from "./serverTasks";

export interface Group {
  label: string;
  status: Status;
  cards: LiveCard[];
  total: number;
  /** Set when the server stopped counting at `total`. */
  mayBeMore?: boolean;
  /** Set on the group that is paged from the server. */
  loadMore?: () => void;
}

const GROUPS: { label: string; status: Status; statuses: Status[] }[] = [
  { label: "Blocked", status: "blocked", statuses: ["blocked"] },
  { label: "Pending", status: "pending", statuses: ["pending"] },
  { label: "In progress", status: "in_progress", statuses: ["claimed", "in_progress"] },
  { label: "In review", status: "in_review", statuses: ["in_review"] },
  { label: "Failed", status: "failed", statuses: ["failed"] },
  { label: "Finished", status: "completed", statuses: FINISHED },
];

function isWithin(card: LiveCard | undefined, project: string): boolean {
  if (!card?.project) return false;
  return card.project === project || isWithin(cardOf(card.project), project);
}

function passing(foundByServer: Set<string> | undefined): LiveCard[] {
  const { search = "", status, priority, kind, assignee, project } = filters.value;
  const isFound = matcherFor(search);
  return cards.value.filter(
    (card) =>
      card.kind !== "project" &&
      (!status || card.status === status) &&
      (!priority || card.priority === priority) &&
      (!kind || card.kind === kind) &&
      (!assignee || card.assignee === assignee) &&
      (!project || isWithin(card, project)) &&
      (isFound(card) || foundByServer?.has(card.id)),
  );
}

/** The order in which tasks are handed out: by priority, then age. */
function byPriority(unsorted: LiveCard[]): LiveCard[] {
  return PRIORITIES.flatMap((priority) => unsorted.filter((card) => card.priority === priority));
}

function withOlder(recent: LiveCard[], paged: LiveCard[]): LiveCard[] {
  const shown = new Set(recent.map((card) => card.id));
  const older = paged
    .map((card) => cardOf(card.id) ?? card)
    .filter((card) => !shown.has(card.id) && FINISHED.includes(card.status));
  return [...recent.sort(latestFirst), ...older];
}

/** The tasks that pass the filters, by stage. `settled` is false until the server has had its say. */
export function useGroups(): { groups: Group[]; settled: boolean } {
  const finished = useFinishedTasks();
  const matching = passing(useDescriptionMatches());
  const { status: wanted } = filters.value;
  const groups = GROUPS.filter(
    ({ statuses }) => !wanted || statuses.includes(wanted as Status),
  ).map(({ label, status, statuses }) => {
    const own = matching.filter((card) => statuses.includes(card.status));
    if (statuses !== FINISHED) return { label, status, cards: byPriority(own), total: own.length };
    const all = withOlder(own, finished.tasks);
    return {
      label,
      status,
      cards: all,
      total: Math.max(all.length, finished.total),
      mayBeMore: finished.mayBeMore,
      loadMore: finished.loadMore,
    };
  });
  return { groups, settled: finished.answered };
}
