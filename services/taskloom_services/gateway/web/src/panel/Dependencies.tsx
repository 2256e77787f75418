import { Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { reporting } from "../actions/action";
import { dropDependency } from "../actions/fixes";
import { canEdit } from "../actions/legality";
import { command } from "../api/client";
import { WAITING, WORKING } from "../generated/tables";
import type { Task } from "../generated/types";
import { cards } from "../state/cards";
import { showOverlay } from "../state/overlay";
import { TaskLink } from "../tasks/TaskName";
import { taskOptions } from "../tasks/taskOptions";
import { Button, IconButton } from "../ui/Button";
import { Picker } from "../ui/Picker";
import { Section } from "../ui/Section";
import { ShortList } from "../ui/ShortList";

export function Dependencies({ task }: { task: Task }) {
  const dependents = cards.value.filter((card) => card.depends_on.includes(task.id));
  const canAdd = canEdit(task) && [...WAITING, ...WORKING].includes(task.status);
  const add = canAdd && (
    <Button look="quiet" icon={Plus} onClick={() => showOverlay(<DependencyPicker task={task} />)}>
      Add dependency
    </Button>
  );
  return (
    <>
      {(canAdd || task.depends_on.length > 0) && (
        <Section title="Depends on" count={task.depends_on.length} aside={add}>
          <ShortList items={task.depends_on}>
            {(id) => <Dependency key={id} task={task} id={id} />}
          </ShortList>
        </Section>
      )}
      {dependents.length > 0 && (
        <Section title="Needed by" count={dependents.length}>
          <ShortList items={dependents}>
            {({ id }) => (
              <li key={id} class="entry row">
                <TaskLink id={id} />
              </li>
            )}
          </ShortList>
        </Section>
      )}
    </>
  );
}

function Dependency({ task, id }: { task: Task; id: string }) {
  const drop = dropDependency(task, id);
  return (
    <li class="entry row">
      <TaskLink id={id} />
      {drop && (
        <IconButton icon={drop.icon} label={`Drop the dependency on ${id}`} onClick={drop.run} />
      )}
    </li>
  );
}

function DependencyPicker({ task }: { task: Task }) {
  const [search, setSearch] = useState("");
  const candidates = cards.value.filter(
    ({ id }) => id !== task.id && id !== task.project && !task.depends_on.includes(id),
  );
  const options = taskOptions(candidates, search, ({ id }) =>
    reporting(
      `${task.id} now depends on ${id}`,
      command("task.depend", { task: task.id, depends_on: [id] }),
    ),
  );
  return (
    <Picker
      title={`What does ${task.id} depend on?`}
      placeholder="Find a task"
      options={options}
      onSearch={setSearch}
    />
  );
}
