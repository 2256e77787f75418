import { CheckCheck } from "lucide-preact";
import { NewTaskButton } from "../actions/NewTaskButton";
import type { Board, Cause, CauseKind } from "../generated/types";
import { PageBar } from "../shell/PageBar";
import { board } from "../state/workspace";
import { NoTasks } from "../tasks/TasksPage";
import { useStepping } from "../tasks/useStepping";
import { Empty } from "../ui/Empty";
import { formatCount } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Section";
import { ShortList } from "../ui/ShortList";
import { CauseRow } from "./CauseRow";
import { markOf } from "./causeMarks";
import { Pulse, Running } from "./Pulse";

export function AttentionPage() {
  return (
    <>
      <PageBar title="Needs you">
        <NewTaskButton />
      </PageBar>
      <Loaded live={board.value}>{(value) => <Attention board={value} />}</Loaded>
    </>
  );
}

function Attention({ board }: { board: Board }) {
  useStepping(() => board.attention.map((cause) => cause.task).filter(Boolean));
  const kinds = [...new Set(board.attention.map((cause) => cause.kind))];
  const unlisted = board.attention_total - board.attention.length;
  if (kinds.length === 0 && !Object.values(board.counts).some(Boolean)) return <NoTasks />;
  return (
    <div class="scroll">
      <div class="page">
        <Pulse counts={board.counts} />
        {kinds.map((kind) => (
          <CauseGroup
            key={kind}
            kind={kind}
            causes={board.attention.filter((cause) => cause.kind === kind)}
          />
        ))}
        {unlisted > 0 && (
          <p class="muted">{formatCount(unlisted)} more will show as these are dealt with.</p>
        )}
        {kinds.length === 0 && (
          <div class="card">
            <Empty
              icon={CheckCheck}
              title="Nothing needs you"
              text="Reviews, questions, failures and stuck tasks show up here the moment they happen."
            />
          </div>
        )}
        <Running board={board} />
      </div>
    </div>
  );
}

function CauseGroup({ kind, causes }: { kind: CauseKind; causes: Cause[] }) {
  return (
    <Section title={markOf(kind).label} count={causes.length}>
      <ShortList items={causes}>
        {(cause) => <CauseRow key={cause.task || cause.message} cause={cause} />}
      </ShortList>
    </Section>
  );
}
