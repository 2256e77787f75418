import type { LiveCard } from "../generated/types";
import { cardOf } from "../state/cards";
import { withTask } from "../state/route";
import { useTask } from "../state/useLive";
import { Link } from "../ui/Link";
import { StatusIcon } from "./marks";

export function CardName({ card }: { card: Pick<LiveCard, "id" | "status" | "title"> }) {
  return (
    <>
      <StatusIcon status={card.status} />
      <bdi class="title truncate">{card.title}</bdi>
      <span class="task-id truncate">{card.id}</span>
    </>
  );
}

export function TaskName({ id }: { id: string }) {
  const card = cardOf(id);
  return card ? <CardName card={card} /> : <FetchedName id={id} />;
}

function FetchedName({ id }: { id: string }) {
  const { value: task } = useTask(id);
  return task ? <CardName card={task} /> : <span class="task-id truncate">{id}</span>;
}

export function TaskLink({ id }: { id: string }) {
  return (
    <Link class="task-link" to={withTask(id)}>
      <TaskName id={id} />
    </Link>
  );
}
