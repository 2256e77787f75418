import { Workflow } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { NewTaskButton } from "../actions/NewTaskButton";
import { query } from "../api/client";
import type { LiveCard } from "../generated/types";
import { cardOf } from "../state/cards";
import { openTask, withTask } from "../state/route";
import { useLive } from "../state/useLive";
import { STATUS_MARKS, StatusLabel } from "../tasks/marks";
import { Avatar } from "../ui/Actor";
import { Empty } from "../ui/Empty";
import { formatCount, plural, SECOND } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { type Drawing, draw, NODE, shapeAround } from "./layout";

export function Graph({ project, criticalPath }: { project: string; criticalPath: string[] }) {
  const read = async () =>
    (await query("project.graph", { project })).cards.filter(({ id }) => id !== project);
  return (
    <Loaded live={useLive(project, read, { rest: SECOND })}>
      {(members) =>
        members.length > 0 ? (
          <Canvas members={members} criticalPath={criticalPath} />
        ) : (
          <Empty
            icon={Workflow}
            title="No tasks in this project"
            text="Add tasks, and their dependencies are drawn here."
          >
            <NewTaskButton look="plain" />
          </Empty>
        )
      }
    </Loaded>
  );
}

function Canvas({ members, criticalPath }: { members: LiveCard[]; criticalPath: string[] }) {
  const centre = openTask.value ?? criticalPath[0];
  const byId = useMemo(() => new Map(members.map((card) => [card.id, card])), [members]);
  const shape = useMemo(() => JSON.stringify(shapeAround(members, centre)), [members, centre]);
  const drawing = useMemo(() => draw(JSON.parse(shape)), [shape]);
  const scroller = useScrolledTo(centre, drawing);
  return (
    <>
      <section class="graph scroll" ref={scroller} aria-label="Dependency graph">
        <div style={{ width: `${drawing.width}px`, height: `${drawing.height}px` }}>
          <Edges drawing={drawing} criticalPath={criticalPath} />
          {drawing.nodes.map(({ id, x, y }) => {
            const card = cardOf(id) ?? byId.get(id);
            return (
              card && (
                <Node key={id} card={card} x={x} y={y} isCritical={criticalPath.includes(id)} />
              )
            );
          })}
        </div>
      </section>
      <footer class="legend row wrap">
        {criticalPath.length > 0 ? (
          <span class="labelled">
            <span class="swatch critical" />
            Critical path: {plural(criticalPath.length, "task")} to go
          </span>
        ) : (
          "Nothing is left to do."
        )}
        {drawing.nodes.length < members.length && (
          <span>
            Showing {drawing.nodes.length} of {formatCount(members.length)} tasks. Select one to see
            what is around it.
          </span>
        )}
      </footer>
    </>
  );
}

/**
 * The corner of a large drawing is often bare, so each new one starts at a task.
 * While the drawing stays the same, it is left where the reader put it.
 */
function useScrolledTo(centre: string | undefined, drawing: Drawing) {
  const scroller = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const node = drawing.nodes.find(({ id }) => id === centre) ?? drawing.nodes[0];
    const box = scroller.current;
    if (!node || !box) return;
    box.scrollTo(
      node.x + (NODE.width - box.clientWidth) / 2,
      node.y + (NODE.height - box.clientHeight) / 2,
    );
  }, [drawing]);
  return scroller;
}

function Edges({ drawing, criticalPath }: { drawing: Drawing; criticalPath: string[] }) {
  const isCritical = (from: string, to: string) =>
    criticalPath[criticalPath.indexOf(to) - 1] === from;
  return (
    <svg width={drawing.width} height={drawing.height} aria-hidden="true">
      <marker
        id="arrow"
        markerUnits="userSpaceOnUse"
        markerWidth="7"
        markerHeight="8"
        refX="7"
        refY="4"
      >
        <path d="M0,0 L7,4 L0,8 z" />
      </marker>
      {drawing.edges.map(({ from, to, path }) => (
        <path
          key={`${from} ${to}`}
          class={isCritical(from, to) ? "edge critical" : "edge"}
          d={path}
          marker-end="url(#arrow)"
        />
      ))}
    </svg>
  );
}

interface NodeProps {
  card: LiveCard;
  x: number;
  y: number;
  isCritical: boolean;
}

function Node({ card, x, y, isCritical }: NodeProps) {
  const isOpen = card.id === openTask.value;
  const heading = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isOpen) heading.current?.scrollIntoView({ block: "center", inline: "center" });
  }, [isOpen]);
  return (
    <Link
      class={isCritical ? "node critical" : "node"}
      to={withTask(card.id)}
      current={isOpen}
      title={isCritical ? `${card.id}, on the critical path` : card.id}
      data-tone={STATUS_MARKS[card.status].tone}
      style={{
        left: `${x}px`,
        top: `${y}px`,
        width: `${NODE.width}px`,
        height: `${NODE.height}px`,
      }}
    >
      <div class="row muted" ref={heading}>
        <StatusLabel status={card.status} />
        <span class="grow" />
        {card.assignee && <Avatar name={card.assignee} />}
      </div>
      <bdi class="title clamp">{card.title}</bdi>
    </Link>
  );
}
