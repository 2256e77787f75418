import { command } from "../api/client";
import type { Task } from "../generated/types";
import { FormDialog, type Values } from "../ui/Form";
import { Checkbox, TextArea } from "../ui/fields";
import { Markdown } from "../ui/Markdown";
import { linesOf } from "./formText";
import { hasRole } from "./legality";

interface Props {
  task: Task;
}

/** While a dialog is open, another attempt may begin, which must not get what was meant for this. */
function thisAttempt(task: Task) {
  return { task: task.id, attempt: task.attempt };
}

export function RejectDialog({ task }: Props) {
  const send = ({ feedback = "" }: Values) =>
    command("task.reject", { ...thisAttempt(task), feedback });
  return (
    <FormDialog title={`Reject ${task.id}`} confirm="Send back" send={send}>
      <p class="muted">It goes back to {task.assignee}, with your feedback.</p>
      <TextArea label="Feedback" name="feedback" placeholder="What has to change?" required />
    </FormDialog>
  );
}

export function BlockDialog({ task }: Props) {
  const send = ({ reason = "" }: Values) => command("task.block", { task: task.id, reason });
  return (
    <FormDialog title={`Put ${task.id} on hold`} confirm="Put on hold" send={send}>
      <p class="muted">Any claim ends, and nobody can take the task until the hold is lifted.</p>
      <TextArea label="Reason" name="reason" required />
    </FormDialog>
  );
}

export function UnblockDialog({ task }: Props) {
  async function send({ answer }: Values) {
    // The answer goes first, so that the agent that resumes finds it.
    if (answer?.trim()) await command("task.note", { task: task.id, text: answer });
    await command("task.unblock", { task: task.id });
  }
  return (
    <FormDialog title={`Answer on ${task.id}`} confirm="Lift the hold" send={send}>
      <div class="output">
        <Markdown text={task.hold ?? ""} />
      </div>
      <TextArea label="Answer" name="answer" placeholder="Optional. It is added as a note." />
    </FormDialog>
  );
}

export function FailDialog({ task }: Props) {
  const send = ({ reason = "" }: Values) => command("task.fail", { ...thisAttempt(task), reason });
  return (
    <FormDialog
      title={`Mark ${task.id} as failed`}
      confirm="Mark as failed"
      look="danger"
      send={send}
    >
      <TextArea label="Reason" name="reason" placeholder="The next attempt reads this." required />
    </FormDialog>
  );
}

export function ReleaseDialog({ task }: Props) {
  const send = ({ reason, keep }: Values) =>
    command("task.release", {
      ...thisAttempt(task),
      reason: reason?.trim() || null,
      keep_assignment: Boolean(keep),
    });
  return (
    <FormDialog title={`Release ${task.id}`} confirm="Release" send={send}>
      <p class="muted">The claim of {task.assignee} ends, and the task can be taken again.</p>
      <TextArea label="Reason" name="reason" placeholder="Optional" />
      {task.assigned_to && hasRole("manager") && (
        <Checkbox label={`Keep it assigned to ${task.assigned_to}`} name="keep" initial />
      )}
    </FormDialog>
  );
}

export function HandInDialog({ task, move }: Props & { move: "task.submit" | "task.complete" }) {
  const verb = move === "task.submit" || task.review_required ? "Submit" : "Complete";
  const send = ({ summary, deliverables }: Values) =>
    command(move, {
      ...thisAttempt(task),
      summary: summary || null,
      deliverables: linesOf(deliverables),
    });
  return (
    <FormDialog title={`${verb} ${task.id}`} confirm={verb} send={send}>
      <TextArea label="Summary" name="summary" placeholder="What was done?" />
      <TextArea label="Deliverables" name="deliverables" placeholder="One path or link a line" />
    </FormDialog>
  );
}
