import { CircleCheck, CircleX, LoaderCircle } from "lucide-preact";
import type { Check, CheckState, Handover, Task } from "../generated/types";
import type { Mark } from "../tasks/marks";
import { Actor } from "../ui/Actor";
import { Badge } from "../ui/Badge";
import { ShellCommand } from "../ui/Empty";
import { formatUsage } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Scroller } from "../ui/Scroller";
import { Section } from "../ui/Section";
import { Diff } from "./Diff";
import { Fact } from "./Facts";
import { useTaskEvents } from "./records";
import { Bullets, Prose } from "./texts";

const SHORT_COMMIT = 8;
const CHECK_MARKS: Record<CheckState, Mark> = {
  pending: { label: "Running", icon: LoaderCircle, tone: "grey" },
  passed: { label: "Passed", icon: CircleCheck, tone: "green" },
  failed: { label: "Failed", icon: CircleX, tone: "red" },
};

export function Review({ task }: { task: Task }) {
  const handover = task.dispatch?.handover;
  return (
    <Scroller label="Review">
      <div class="panel-body stack">
        <dl class="facts">
          <Fact name="Work of">{task.assignee && <Actor name={task.assignee} />}</Fact>
          <Fact name="Cost">{task.dispatch && formatUsage(task.dispatch.usage)}</Fact>
          <Fact name="Branch">{handover?.branch && <code>{handover.branch}</code>}</Fact>
          <Fact name="Commit">
            {handover?.commit && <code>{handover.commit.slice(0, SHORT_COMMIT)}</code>}
          </Fact>
        </dl>
        <Prose title="Summary" text={task.summary} />
        <Bullets title="Acceptance criteria" items={task.acceptance_criteria} />
        <Bullets title="Deliverables" items={task.deliverables} />
        {handover?.check && <CheckResult check={handover.check} />}
        {handover ? (
          <Changes task={task.id} handover={handover} />
        ) : (
          <p class="muted">No session did this work, so there is no diff.</p>
        )}
      </div>
    </Scroller>
  );
}

function CheckResult({ check }: { check: Check }) {
  const { label, icon, tone } = CHECK_MARKS[check.state];
  return (
    <Section
      title="Check"
      aside={
        <Badge tone={tone} icon={icon}>
          {label}
        </Badge>
      }
    >
      {check.output ? (
        <pre class="output">{check.output}</pre>
      ) : (
        check.state === "pending" && (
          <p class="muted">The work can be approved once its check has run.</p>
        )
      )}
    </Section>
  );
}

function Changes({ task, handover }: { task: string; handover: Handover }) {
  const commits = useTaskEvents(task, ["task.committed"]);
  return (
    <Loaded live={commits}>
      {(events) => {
        const recorded = events.findLast(({ data }) => data.commit === handover.commit)?.data;
        if (!recorded) return <p class="muted">The work is being committed.</p>;
        const { patch, patch_truncated } = recorded;
        return (
          <>
            {typeof patch === "string" && <Diff patch={patch} />}
            {(patch_truncated || typeof patch !== "string") && (
              <p class="row wrap muted">
                For the whole diff: <ShellCommand>{`taskloom diff ${task}`}</ShellCommand>
              </p>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
