import { ActionButton, ActionButtons } from "../actions/ActionButton";
import { offered } from "../actions/action";
import { FIXES, resumeLaunching } from "../actions/fixes";
import { MAIN_MOVES, reactivate, retry } from "../actions/moves";
import type { Cause } from "../generated/types";
import { withTask } from "../state/route";
import { useTask } from "../state/useLive";
import { ShellCommand } from "../ui/Empty";
import { Link } from "../ui/Link";
import { markOf } from "./causeMarks";

/** Why a task is not moving, with the buttons that move it. */
export function CauseRow({ cause, inOwnPanel }: { cause: Cause; inOwnPanel?: boolean }) {
  const { icon: Icon, tone } = markOf(cause.kind);
  return (
    <li class="cause">
      <div class="row grow">
        <span class="cause-icon" data-tone={tone}>
          <Icon />
        </span>
        <div class="grow">
          {cause.task && !inOwnPanel && (
            <Link class="task-link" to={withTask(cause.task)}>
              <bdi class="title truncate">{cause.title}</bdi>
            </Link>
          )}
          <p class={cause.task && !inOwnPanel ? "muted" : undefined}>{cause.message}</p>
        </div>
      </div>
      {cause.kind === "paused" ? (
        <PauseFix cause={cause} />
      ) : (
        <TaskFixes cause={cause} inOwnPanel={inOwnPanel} />
      )}
    </li>
  );
}

/** A budget or a review limit is lifted by a setting, which resuming would not change. */
function PauseFix({ cause: { command } }: { cause: Cause }) {
  const agent = command?.match(/^taskloom resume (\S+)$/)?.[1];
  if (!agent) return command && <ShellCommand>{command}</ShellCommand>;
  const action = resumeLaunching(agent);
  return action && <ActionButton action={action} />;
}

function TaskFixes({ cause, inOwnPanel }: { cause: Cause; inOwnPanel?: boolean }) {
  const { value: task } = useTask(cause.task);
  if (!task) return null;
  const offers = (FIXES[cause.kind] ?? []).filter(
    (offer) => !(inOwnPanel && MAIN_MOVES.includes(offer)),
  );
  const culprit = cause.kind === "stuck" && task.stuck_on[0];
  return (
    <div class="row wrap">
      {culprit && <Revival id={culprit} />}
      <ActionButtons actions={offered(task, offers)} />
    </div>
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
