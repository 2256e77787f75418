import { useCallback, useMemo, useState } from "preact/hooks";
import { query } from "../api/client";
import { BLANK_CARD, LIMITS, STATUSES } from "../generated/tables";
import type { Kind, LiveCard, Priority, Status, Task, TaskPage } from "../generated/types";
import { cardFieldsOf, FINISHED } from "../state/cards";
import { pause } from "../state/clock";
import { filters } from "../state/route";
import { announceFailure } from "../state/toasts";
import { useLive } from "../state/useLive";
import { SECOND } from "../ui/format";
import { TASK_KINDS } from "./choices";

const PAGE_SIZE = 100;
const DESCRIPTION_MATCHES = 300;
/** The server is not asked about a search that the next keystroke replaces. */
const TYPING_PAUSE = 150;
const NOTHING: TaskPage = { tasks: [], total: 0, total_is_exact: true, cursor: null };

/** The tasks that pass the filters, among some statuses. */
async function listAmong(statuses: Status[], limit: number, cursor?: string): Promise<TaskPage> {
  const asked = filters.value;
  const { search, status, priority, kind, assignee, project } = asked;
  if (search) await pause(TYPING_PAUSE);
  const wanted = statuses.filter((each) => !status || each === status);
  if (wanted.length === 0 || filters.value !== asked) return NOTHING;
  return query("task.list", {
    status: wanted,
    search: search?.trim().slice(0, LIMITS.TITLE_CHARACTERS) || null,
    priority: priority ? [priority as Priority] : [],
    kind: kind ? [kind as Kind] : TASK_KINDS,
    assignee,
    project,
    newest_first: true,
    limit,
    cursor,
  });
}

function asCard(task: Task): LiveCard {
  return { ...BLANK_CARD, ...cardFieldsOf(task) };
}

/** Finished tasks are too many to hold, so they come a page at a time. */
export function useFinishedTasks() {
  const key = JSON.stringify(filters.value);
  const { value: first, refusal } = useLive(key, () => listAmong(FINISHED, PAGE_SIZE), {
    rest: SECOND,
  });
  const [paged, setPaged] = useState({ ...NOTHING, key: "" });
  const loaded = paged.key === key ? paged : first;

  // A list whose end is in view calls this whenever it changes, which is once for each page.
  const loadMore = useCallback(() => {
    if (!loaded?.cursor) return;
    listAmong(FINISHED, PAGE_SIZE, loaded.cursor).then(
      (page) => setPaged({ ...page, key, tasks: [...loaded.tasks, ...page.tasks] }),
      announceFailure,
    );
  }, [key, loaded]);

  const tasks = useMemo(() => loaded?.tasks.map(asCard) ?? [], [loaded]);
  return {
    tasks,
    total: first?.total ?? 0,
    mayBeMore: first?.total_is_exact === false && Boolean(loaded?.cursor),
    answered: Boolean(first ?? refusal),
    loadMore,
  };
}

/** Cards have no description, so the server says which tasks the search finds there. */
export function useDescriptionMatches(): Set<string> | undefined {
  async function read() {
    if (!filters.value.search) return new Set<string>();
    const unfinished = STATUSES.filter((status) => !FINISHED.includes(status));
    return new Set((await listAmong(unfinished, DESCRIPTION_MATCHES)).tasks.map((task) => task.id));
  }
  return useLive(JSON.stringify(filters.value), read, { rest: 2 * SECOND }).value;
}
