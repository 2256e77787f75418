import { ChevronDown, Search, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { useShortcuts } from "../shell/useShortcuts";
import { changed, type Filter, filters, go, route } from "../state/route";
import { Button } from "../ui/Button";
import type { Choice } from "../ui/fields";
import { capitalize } from "../ui/format";
import {
  PRIORITY_CHOICES,
  projectChoices,
  STATUS_CHOICES,
  TASK_KIND_CHOICES,
  useActorChoices,
} from "./choices";

export function isFiltered(): boolean {
  return Object.keys(filters.value).length > 0;
}

export function ClearFilters() {
  return (
    <Button
      look="quiet"
      icon={X}
      onClick={() => go({ view: route.value.view, task: route.value.task })}
    >
      Clear filters
    </Button>
  );
}

export function FilterBar() {
  return (
    <search class="filters row">
      <SearchBox />
      <FilterChip name="status" choices={STATUS_CHOICES} />
      <FilterChip name="priority" choices={PRIORITY_CHOICES} />
      <FilterChip name="assignee" choices={useActorChoices(filters.value.assignee)} />
      <FilterChip name="project" choices={projectChoices(filters.value.project)} />
      <FilterChip name="kind" choices={TASK_KIND_CHOICES} />
      {isFiltered() && <ClearFilters />}
    </search>
  );
}

function SearchBox() {
  const input = useRef<HTMLInputElement>(null);
  useShortcuts({ "/": () => input.current?.focus() });
  return (
    <label class="chip">
      <Search />
      <input
        ref={input}
        aria-label="Search tasks"
        placeholder="Search tasks"
        value={filters.value.search ?? ""}
        onInput={(event) => go(changed({ search: event.currentTarget.value }), { replace: true })}
        onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
      />
      <kbd class="wide-only">/</kbd>
    </label>
  );
}

function FilterChip({ name, choices }: { name: Filter; choices: Choice[] }) {
  const chosen = filters.value[name] ?? "";
  return (
    <span class={chosen ? "chip chosen" : "chip"}>
      <select
        aria-label={capitalize(name)}
        value={chosen}
        onChange={(event) => go(changed({ [name]: event.currentTarget.value }))}
      >
        <option value="">{chosen ? `Any ${name}` : capitalize(name)}</option>
        {choices.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}
