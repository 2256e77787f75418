import { useState } from "preact/hooks";
import { offered } from "../actions/action";
import { MAIN_MOVES, OTHER_MOVES } from "../actions/moves";
import { query } from "../api/client";
import { cards } from "../state/cards";
import { showOverlay } from "../state/overlay";
import { go, openTask, withTask } from "../state/route";
import { useLive } from "../state/useLive";
import { taskOptions } from "../tasks/taskOptions";
import { type Option, Picker } from "../ui/Picker";
import { type Command, pageCommands } from "./commands";
import { Keys } from "./Keys";

export function openCommandMenu(): void {
  showOverlay(<CommandMenu />);
}

function useOpenTasksCommands(): Command[] {
  const id = openTask.value ?? "";
  const { value: task } = useLive(id, async () =>
    id ? (await query("task.get", { task: id })).task : null,
  );
  const actions = task ? offered(task, [...MAIN_MOVES, ...OTHER_MOVES]) : [];
  return actions.map((action) => ({ ...action, label: `${action.label}: ${id}` }));
}

function optionOf({ label, icon: Icon, keys, run }: Command): Option {
  const content = (
    <>
      <Icon />
      <span class="grow truncate">{label}</span>
      {keys && <Keys keys={keys} />}
    </>
  );
  return { key: label, content, choose: run };
}

function CommandMenu() {
  const [search, setSearch] = useState("");
  // The task's own come last: they arrive late, and must not slip under a finger on Enter.
  const commands = [...pageCommands(), ...useOpenTasksCommands()].filter(({ label }) =>
    label.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const found = search
    ? taskOptions(cards.value, search, (card) =>
        go(card.kind === "project" ? { view: "projects", project: card.id } : withTask(card.id)),
      )
    : [];
  return (
    <Picker
      title="Command menu"
      placeholder="Type a command or find a task"
      options={[...commands.map(optionOf), ...found]}
      onSearch={setSearch}
    />
  );
}
