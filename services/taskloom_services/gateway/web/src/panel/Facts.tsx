import type { ComponentChildren } from "preact";
import type { Task } from "../generated/types";
import { cardOf } from "../state/cards";
import { Tags } from "../tasks/Flags";
import { PriorityIcon } from "../tasks/marks";
import { Actor } from "../ui/Actor";
import { capitalize, formatMoment, formatUsage } from "../ui/format";
import { Link } from "../ui/Link";

/** Shows nothing for a fact that is not set. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }) {
  if (!children) return null;
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

const moment = (time: string | null) => time && formatMoment(Date.parse(time));

export function Facts({ task }: { task: Task }) {
  const project = task.kind === "project" ? task.id : task.project;
  return (
    <dl class="facts">
      <Fact name="Assignee">
        {task.assignee ? <Actor name={task.assignee} /> : <span class="muted">Nobody</span>}
      </Fact>
      <Fact name="Priority">
        <PriorityIcon priority={task.priority} />
        {capitalize(task.priority)}
      </Fact>
      <Fact name="Project">
        {project && (
          <Link class="link truncate" to={{ view: "projects", project, task: task.id }}>
            <bdi>{cardOf(project)?.title ?? project}</bdi>
          </Link>
        )}
      </Fact>
      <Fact name="Kind">{capitalize(task.kind)}</Fact>
      <Fact name="Reviewer">
        {task.review_required && (task.reviewer ? <Actor name={task.reviewer} /> : "Any manager")}
      </Fact>
      <Fact name="Approved by">{task.approved_by && <Actor name={task.approved_by} />}</Fact>
      <Fact name="Attempt">{task.attempt}</Fact>
      <Fact name="Cost">{task.dispatch && formatUsage(task.dispatch.usage)}</Fact>
      <Fact name="Due">{moment(task.due)}</Fact>
      <Fact name="Not before">{moment(task.scheduled_at)}</Fact>
      <Fact name="Created">{moment(task.created_at)}</Fact>
      <Fact name="Tags">{task.tags.length > 0 && <Tags tags={task.tags} />}</Fact>
    </dl>
  );
}
