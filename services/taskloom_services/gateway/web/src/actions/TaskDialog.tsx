import { GitCompareArrows } from "lucide-preact";
import { useState } from "preact/hooks";
import { command, query } from "../api/client";
import { asRefusal } from "../api/refusal";
import type { Task } from "../generated/types";
import { showOverlay } from "../state/overlay";
import { filters, go, withTask } from "../state/route";
import { FormDialog, type Values } from "../ui/Form";
import { Notice } from "../ui/Notice";
import { changedFields, fieldsOf, TaskFields, valuesOf } from "./TaskFields";

export type Noun = "task" | "project";

export function startNew(noun: Noun): void {
  showOverlay(<NewTaskDialog noun={noun} />);
}

function NewTaskDialog({ noun }: { noun: Noun }) {
  const initial = valuesOf({
    kind: noun === "project" ? noun : undefined,
    project: filters.value.project,
  });
  async function send(values: Values) {
    const { task } = await command("task.create", {
      ...fieldsOf(values),
      assign_to: values.assign_to || null,
    });
    go(task.kind === "project" ? { view: "projects", project: task.id } : withTask(task.id));
  }
  return (
    <FormDialog title={`New ${noun}`} confirm={`Create ${noun}`} send={send}>
      <TaskFields initial={initial} isNew />
    </FormDialog>
  );
}

export function EditTaskDialog({ task }: { task: Task }) {
  const [opened] = useState(() => valuesOf(task));
  const [latest, setLatest] = useState(task);

  async function send(values: Values) {
    // Only what was edited here is sent, so saving again keeps the other person's other changes.
    const edits = changedFields(opened, values);
    try {
      await command("task.update", { ...edits, task: task.id, expected_version: latest.version });
    } catch (error) {
      if (asRefusal(error).code === "VERSION_CONFLICT")
        setLatest((await query("task.get", { task: task.id })).task);
      throw error;
    }
  }

  return (
    <FormDialog
      title={`Edit ${task.id}`}
      confirm={latest === task ? "Save" : "Save anyway"}
      send={send}
      explain={({ code }) =>
        code === "VERSION_CONFLICT" && <LostRace before={opened} after={valuesOf(latest)} />
      }
    >
      <TaskFields initial={opened} />
    </FormDialog>
  );
}

function LostRace({ before, after }: { before: Values; after: Values }) {
  return (
    <Notice tone="amber" icon={GitCompareArrows} role="alert">
      <p>
        Somebody changed this task while you were editing. Nothing was saved, and your text is still
        here.
      </p>
      {Object.keys(changedFields(before, after)).map((name) => (
        <p key={name} class="muted clamp">
          Their {name.replaceAll("_", " ")}: <bdi>{after[name] || "none"}</bdi>
        </p>
      ))}
    </Notice>
  );
}
