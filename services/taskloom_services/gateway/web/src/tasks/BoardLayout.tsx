import type { LiveCard } from "../generated/types";
import { openTask, withTask } from "../state/route";
import { Avatar } from "../ui/Actor";
import { Age } from "../ui/Age";
import { Link } from "../ui/Link";
import { VirtualList } from "../ui/VirtualList";
import { Flag, ProjectName } from "./Flags";
import { GroupHeading } from "./GroupHeading";
import type { Group } from "./groups";
import { PriorityIcon, StatusIcon } from "./marks";
import { useStepping } from "./useStepping";

const CARD_HEIGHT = 110;

export function BoardLayout({ groups }: { groups: Group[] }) {
  useStepping(() => groups.flatMap((group) => group.cards.map((card) => card.id)));
  return (
    <div class="board">
      {groups.map((group) => (
        <Column key={group.label} group={group} />
      ))}
    </div>
  );
}

function Column({ group }: { group: Group }) {
  return (
    <section class="column" aria-label={group.label}>
      <GroupHeading group={group} />
      {group.cards.length === 0 && <p class="muted small">No tasks</p>}
      <VirtualList
        label={`${group.label} tasks`}
        items={group.cards}
        rowHeight={CARD_HEIGHT}
        reveal={openTask.value}
        onEndVisible={group.loadMore}
      >
        {(card) => <TaskCard card={card} />}
      </VirtualList>
    </section>
  );
}

function TaskCard({ card }: { card: LiveCard }) {
  return (
    <Link class="task-card" to={withTask(card.id)} current={card.id === openTask.value}>
      <div class="row">
        <StatusIcon status={card.status} />
        <span class="task-id truncate">{card.id}</span>
        <span class="grow" />
        {card.claimed_at && <Age since={card.claimed_at} />}
        {card.assignee && <Avatar name={card.assignee} />}
      </div>
      <bdi class="clamp">{card.title}</bdi>
      <div class="row">
        <PriorityIcon priority={card.priority} />
        <Flag card={card} />
        <ProjectName card={card} />
      </div>
    </Link>
  );
}
