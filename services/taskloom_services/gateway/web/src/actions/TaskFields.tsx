import type { Kind, Priority, Task } from "../generated/types";
import { KIND_CHOICES, PRIORITY_CHOICES, projectChoices, useActorChoices } from "../tasks/choices";
import type { Values } from "../ui/Form";
import { Checkbox, SelectField, TextArea, TextField, TypedField } from "../ui/fields";
import { itemsOf, linesOf, localTimeOf, momentOf } from "./formText";
import { hasRole } from "./legality";

const NONE = { value: "", label: "None" };

export function valuesOf(task: Partial<Task>): Values {
  return {
    title: task.title ?? "",
    description: task.description ?? "",
    priority: task.priority ?? "medium",
    kind: task.kind ?? "other",
    project: task.project ?? "",
    tags: task.tags?.join(", ") ?? "",
    acceptance_criteria: task.acceptance_criteria?.join("\n") ?? "",
    scope: task.scope?.join("\n") ?? "",
    due: localTimeOf(task.due),
    scheduled_at: localTimeOf(task.scheduled_at),
    timeout_minutes: String(task.timeout_minutes ?? 60),
    max_retries: String(task.max_retries ?? 0),
    review_required: task.review_required ? "on" : "",
  };
}

export function fieldsOf(values: Values) {
  return {
    title: values.title ?? "",
    description: values.description,
    priority: values.priority as Priority,
    kind: values.kind as Kind,
    project: values.project || null,
    tags: itemsOf(values.tags),
    acceptance_criteria: linesOf(values.acceptance_criteria),
    scope: linesOf(values.scope),
    due: momentOf(values.due),
    scheduled_at: momentOf(values.scheduled_at),
    timeout_minutes: Number(values.timeout_minutes),
    max_retries: Number(values.max_retries),
    review_required: Boolean(values.review_required),
  };
}

export function changedFields(before: Values, after: Values): Partial<ReturnType<typeof fieldsOf>> {
  const old: Record<string, unknown> = fieldsOf(before);
  const differs = ([name, value]: [string, unknown]) =>
    JSON.stringify(value) !== JSON.stringify(old[name]);
  return Object.fromEntries(Object.entries(fieldsOf(after)).filter(differs));
}

export function TaskFields({ initial, isNew = false }: { initial: Values; isNew?: boolean }) {
  const field = (name: string) => ({ name, initial: initial[name] });
  const actors = useActorChoices();
  const isManager = hasRole("manager");
  // Hidden rather than left out, so that they submit unchanged.
  const managersOnly = { hidden: !isNew && !isManager };
  return (
    <>
      <TextField label="Title" {...field("title")} placeholder="What needs doing?" required />
      <TextArea label="Description" {...field("description")} placeholder="Markdown works here" />
      <div class="field-grid">
        <SelectField label="Priority" {...field("priority")} choices={PRIORITY_CHOICES} />
        <SelectField label="Kind" {...field("kind")} choices={KIND_CHOICES} />
        <div {...managersOnly}>
          <SelectField
            label="Project"
            {...field("project")}
            choices={[NONE, ...projectChoices(initial.project)]}
          />
        </div>
        <TextField label="Tags" {...field("tags")} placeholder="api, urgent" />
        {isNew && isManager && (
          <SelectField label="Assignee" name="assign_to" choices={[NONE, ...actors]} />
        )}
      </div>
      <details>
        <summary class="muted">Criteria, dates and review</summary>
        <div class="stack">
          <TextArea
            label="Acceptance criteria"
            {...field("acceptance_criteria")}
            placeholder="One a line"
          />
          <TextArea
            label="Scope"
            {...field("scope")}
            placeholder="The paths to touch, one a line"
          />
          <div class="field-grid">
            <TypedField type="datetime-local" label="Due" {...field("due")} />
            <TypedField type="datetime-local" label="Not before" {...field("scheduled_at")} />
            <TypedField type="number" label="Minutes until overdue" {...field("timeout_minutes")} />
            <div {...managersOnly}>
              <TypedField type="number" label="Automatic retries" {...field("max_retries")} />
            </div>
          </div>
          <div {...managersOnly}>
            <Checkbox
              label="Needs a review"
              name="review_required"
              initial={Boolean(initial.review_required)}
            />
          </div>
        </div>
      </details>
    </>
  );
}
