import { command } from "../api/client";
import type { Effects, Task } from "../generated/types";
import { useLive } from "../state/useLive";
import { TaskName } from "../tasks/TaskName";
import { FormDialog, type Values } from "../ui/Form";
import { TextArea } from "../ui/fields";
import { SECOND } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { ShortList } from "../ui/ShortList";

export function cancelLabel(task: Task): string {
  return task.kind === "project" ? "Cancel project" : "Cancel task";
}

export function CancelDialog({ task }: { task: Task }) {
  const preview = useLive(task.id, () => command("task.cancel", { task: task.id, dry_run: true }), {
    staleAfter: ({ type }) => type === "task.relinked" || type === "task.created",
    rest: SECOND,
  });
  const send = ({ reason }: Values) =>
    command("task.cancel", { task: task.id, reason: reason?.trim() || null });
  return (
    <FormDialog title={`Cancel ${task.id}`} confirm={cancelLabel(task)} look="danger" send={send}>
      <Loaded live={preview}>{(effects) => <Consequences effects={effects} />}</Loaded>
      <TextArea label="Reason" name="reason" placeholder="Optional" />
    </FormDialog>
  );
}

function Consequences({ effects }: { effects: Effects }) {
  const others = effects.cancelled_tasks.filter((id) => id !== effects.task.id);
  return (
    <>
      {effects.stuck_tasks.length === 0 && <p class="muted">No task would be left stranded.</p>}
      <Affected title="Would be stranded" ids={effects.stuck_tasks} />
      <Affected title="Would be cancelled too" ids={others} />
      <Affected title="Would become ready" ids={effects.unblocked_tasks} />
    </>
  );
}

function Affected({ title, ids }: { title: string; ids: string[] }) {
  if (ids.length === 0) return null;
  return (
    <Section title={title} count={ids.length}>
      <ShortList items={ids}>
        {(id) => (
          <li key={id} class="entry row">
            <TaskName id={id} />
          </li>
        )}
      </ShortList>
    </Section>
  );
}
