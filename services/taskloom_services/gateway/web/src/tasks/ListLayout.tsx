import type { LiveCard, Status } from "../generated/types";
import { openTask, withTask } from "../state/route";
import { Actor } from "../ui/Actor";
import { Age } from "../ui/Age";
import { Link } from "../ui/Link";
import { VirtualList } from "../ui/VirtualList";
import { Flag, ProjectName, Tags } from "./Flags";
import { GroupHeading } from "./GroupHeading";
import type { Group } from "./groups";
import { PriorityIcon, StatusIcon } from "./marks";
import { useStepping } from "./useStepping";

const ROW_HEIGHT = 38;
/** What is moving comes first, and the group that is paged comes last. */
const ORDER: Status[] = ["in_review", "in_progress", "failed", "pending", "blocked", "completed"];

type Row = LiveCard | { id: string; group: Group };

export function ListLayout({ groups }: { groups: Group[] }) {
  const shown = ORDER.flatMap((status) =>
    groups.filter((group) => group.status === status && group.total > 0),
  );
  // No task's id has a space, so a heading's id is never a task's.
  const rows = shown.flatMap((group): Row[] => [
    { id: `group ${group.label}`, group },
    ...group.cards,
  ]);
  useStepping(() => shown.flatMap((group) => group.cards.map((card) => card.id)));
  return (
    <VirtualList
      label="Tasks"
      items={rows}
      rowHeight={ROW_HEIGHT}
      reveal={openTask.value}
      onEndVisible={shown.at(-1)?.loadMore}
    >
      {(row) => ("group" in row ? <GroupHeading group={row.group} /> : <TaskLine card={row} />)}
    </VirtualList>
  );
}

function TaskLine({ card }: { card: LiveCard }) {
  return (
    <Link class="task-line" to={withTask(card.id)} current={card.id === openTask.value}>
      <PriorityIcon priority={card.priority} />
      <span class="task-id truncate">{card.id}</span>
      <StatusIcon status={card.status} />
      <bdi class="title truncate">{card.title}</bdi>
      <Flag card={card} />
      <span class="grow" />
      <span class="row roomy">
        <Tags tags={card.tags} most={2} />
        <ProjectName card={card} />
      </span>
      <span class="who row">{card.assignee && <Actor name={card.assignee} />}</span>
      <Age since={card.updated_at} />
    </Link>
  );
}
