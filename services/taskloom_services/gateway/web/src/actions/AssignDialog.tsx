import { command } from "../api/client";
import type { Task } from "../generated/types";
import { announce } from "../state/toasts";
import { useActorChoices } from "../tasks/choices";
import { FormDialog, type Values } from "../ui/Form";
import { SelectField } from "../ui/fields";

const REVIEW_CHOICES = [
  { value: "", label: "If an agent does the work" },
  { value: "always", label: "Always" },
  { value: "never", label: "Never" },
];

export function AssignDialog({ task }: { task: Task }) {
  async function send({ actor, reviewer, review }: Values) {
    const { hint } = await command("task.assign", {
      task: task.id,
      actor: actor || null,
      reviewer: reviewer || undefined,
      review_required: review ? review === "always" : undefined,
    });
    if (hint) announce(hint);
  }
  const actors = useActorChoices(task.assigned_to);
  return (
    <FormDialog title={`Assign ${task.id}`} confirm="Assign" send={send}>
      <p class="muted">
        {task.kind === "project" && "This assigns every free task of the project. "}
        An agent that a dispatcher runs gets a session as soon as a task is ready.
      </p>
      <SelectField
        label="Assignee"
        name="actor"
        initial={task.assigned_to ?? ""}
        choices={[{ value: "", label: "Nobody" }, ...actors]}
      />
      <SelectField label="Review" name="review" choices={REVIEW_CHOICES} />
      <SelectField
        label="Reviewer"
        name="reviewer"
        choices={[{ value: "", label: task.reviewer ?? "Any manager" }, ...actors]}
      />
    </FormDialog>
  );
}
