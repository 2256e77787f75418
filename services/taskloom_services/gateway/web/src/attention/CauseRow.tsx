import type { ComponentChildren } from "preact";
import { ActionButton, ActionButtons } from "../actions/ActionButton";
import { offered } from "../actions/action";
import { FIXES, resumeLaunching, unansweredRequest } from "../actions/fixes";
import { MAIN_MOVES, reactivate, retry } from "../actions/moves";
import type { Cause, Task } from "../generated/types";
import { withTask } from "../state/route";
import { useTask } from "../state/useLive";
import { ShellCommand } from "../ui/Empty";
import { withControlsShown } from "../ui/format";
import { Link } from "../ui/Link";
import { markOf } from "./causeMarks";

interface Props {
  cause: Cause;
  /** The task's title and its main moves are on screen already. */
  inOwnPanel?: boolean;
}

/** Why a task is not moving, with the buttons that move it. */
export function CauseRow(props: Props) {
  return props.cause.kind === "paused" ? <PauseRow {...props} /> : <TaskCauseRow {...props} />;
}

function Row({
  cause,
  fixes,
  children,
}: {
  cause: Cause;
  fixes: ComponentChildren;
  children: ComponentChildren;
}) {
  const { icon: Icon, tone } = markOf(cause.kind);
  return (
    <li class="cause">
      <div class="row grow">
        <span class="cause-icon" data-tone={tone}>
          <Icon />
        </span>
        <div class="grow">{children}</div>
      </div>
      {fixes && <div class="row wrap">{fixes}</div>}
    </li>
  );
}

/** A budget or a review limit is lifted by a setting, which resuming would not change. */
function PauseRow({ cause }: Props) {
  const agent = cause.command?.match(/^taskloom resume (\S+)$/)?.[1];
  const resume = agent && resumeLaunching(agent);
  const advice = !agent && cause.command && <ShellCommand>{cause.command}</ShellCommand>;
  return (
    <Row cause={cause} fixes={resume ? <ActionButton action={resume} /> : advice}>
      {cause.message}
    </Row>
  );
}

function TaskCauseRow({ cause, inOwnPanel }: Props) {
  const { value: task } = useTask(cause.task);
  const asked = task && cause.kind === "permission" && unansweredRequest(task);
  return (
    <Row cause={cause} fixes={task && <Fixes cause={cause} task={task} inOwnPanel={inOwnPanel} />}>
      {!inOwnPanel && (
        <Link class="task-link" to={withTask(cause.task)}>
          <bdi class="title truncate">{cause.title}</bdi>
        </Link>
      )}
      {asked ? <Request {...asked} /> : <Message cause={cause} />}
    </Row>
  );
}

function Message({ cause: { task, message } }: { cause: Cause }) {
  if (!message.startsWith(`${task} `)) return <p class="muted">{message}</p>;
  return (
    <p class="muted">
      <code>{task}</code>
      {message.slice(task.length)}
    </p>
  );
}

/** In full, where the cause's message is shortened: nobody should allow what they cannot read. */
function Request({ agent, text }: { agent: string; text: string }) {
  return (
    <p class="muted">
      {agent} asks for permission: <code class="verbatim">{withControlsShown(text)}</code>
    </p>
  );
}

function Fixes({ cause, task, inOwnPanel }: Props & { task: Task }) {
  const onScreen = inOwnPanel ? offered(task, MAIN_MOVES).map(({ label }) => label) : [];
  const actions = offered(task, FIXES[cause.kind] ?? []).filter(
    ({ label }) => !onScreen.includes(label),
  );
  const culprit = cause.kind === "stuck" && task.stuck_on[0];
  return (
    <>
      {culprit && <Revival id={culprit} />}
      <ActionButtons actions={actions} />
    </>
  );
}

function Revival({ id }: { id: string }) {
  const { value: culprit } = useTask(id);
  const actions = culprit ? offered(culprit, [retry, reactivate]) : [];
  return (
    <ActionButtons
      actions={actions.map((action) => ({ ...action, label: `${action.label} ${id}` }))}
    />
  );
}
