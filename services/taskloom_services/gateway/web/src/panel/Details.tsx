import { query } from "../api/client";
import { CauseRow } from "../attention/CauseRow";
import type { Task } from "../generated/types";
import { FINISHED } from "../state/cards";
import { useLive } from "../state/useLive";
import { Scroller } from "../ui/Scroller";
import { Section } from "../ui/Section";
import { ShortList } from "../ui/ShortList";
import { Dependencies } from "./Dependencies";
import { Facts } from "./Facts";
import { Notes } from "./Notes";
import { Bullets, Prose } from "./texts";

export function Details({ task }: { task: Task }) {
  return (
    <Scroller label="Details">
      <div class="panel-body stack">
        {!FINISHED.includes(task.status) && <WhyWaiting id={task.id} />}
        <Prose title="Description" text={task.description} />
        <Facts task={task} />
        <Bullets title="Acceptance criteria" items={task.acceptance_criteria} />
        <Prose title="Context" text={task.context_notes} />
        <Bullets title="Scope" items={task.scope} />
        <Bullets title="Deliverables" items={task.deliverables} />
        <Dependencies task={task} />
        <Notes task={task.id} />
      </div>
    </Scroller>
  );
}

function WhyWaiting({ id }: { id: string }) {
  const { value } = useLive(id, () => query("task.why", { task: id }));
  const causes =
    value?.causes.filter((cause) => cause.task !== id || cause.kind !== "working") ?? [];
  if (causes.length === 0) return null;
  return (
    <Section title="Why it is waiting">
      <ShortList items={causes}>
        {(cause) => <CauseRow key={cause.task} cause={cause} inOwnPanel={cause.task === id} />}
      </ShortList>
    </Section>
  );
}
