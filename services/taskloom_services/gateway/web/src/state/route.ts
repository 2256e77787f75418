import { computed, signal } from "@preact/signals";

const FILTERS = ["search", "status", "priority", "kind", "assignee", "project"] as const;

export type Filter = (typeof FILTERS)[number];
export type View = "attention" | "board" | "list" | "projects" | "agents" | "charts";

/** All that the page shows is in the address, so that a link or a reload brings it back. */
export type Route = Partial<
  Record<Filter | "view" | "task" | "tab" | "session" | "show" | "range" | "sign_in_error", string>
>;

function parse(): Route {
  return Object.fromEntries(new URLSearchParams(location.search));
}

export const route = signal(parse());
export const openTask = computed(() => route.value.task);

/** A string, so that opening a task does not count as a change of filters. */
const filterText = computed(() => JSON.stringify(route.value, [...FILTERS]));
export const filters = computed<Pick<Route, Filter>>(() => JSON.parse(filterText.value));

addEventListener("popstate", () => {
  route.value = parse();
});

export function addressOf(target: Route): string {
  const given = Object.entries(target).filter(([, value]) => value);
  return given.length > 0 ? `/?${new URLSearchParams(given)}` : "/";
}

export function go(target: Route, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(target));
  route.value = parse();
}

/** The current route, with some parts changed. An undefined part is dropped. */
export function changed(parts: Route): Route {
  return { ...route.value, ...parts };
}

export function withTask(task: string | undefined, tab?: string): Route {
  return changed({ task, tab, session: undefined });
}
