import { Pencil, X } from "lucide-preact";
import type { ComponentType } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ActionButtons } from "../actions/ActionButton";
import { offered } from "../actions/action";
import { canEdit } from "../actions/legality";
import { MAIN_MOVES, OTHER_MOVES } from "../actions/moves";
import { EditTaskDialog } from "../actions/TaskDialog";
import type { Task } from "../generated/types";
import { ConnectionMarker } from "../shell/PageBar";
import { useShortcuts } from "../shell/useShortcuts";
import { showOverlay } from "../state/overlay";
import { go, route, withTask } from "../state/route";
import { useTask } from "../state/useLive";
import { StatusLabel } from "../tasks/marks";
import { IconButton } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Menu } from "../ui/Menu";
import { Tabs } from "../ui/Tabs";
import { Details } from "./Details";
import { History } from "./History";
import { Review } from "./Review";
import { Transcript } from "./Transcript";

interface Tab {
  name: string;
  content: ComponentType<{ task: Task }>;
  applies: (task: Task) => boolean;
}

const DETAILS: Tab = { name: "details", content: Details, applies: () => true };
const TABS: Tab[] = [
  DETAILS,
  {
    name: "review",
    content: Review,
    applies: (task) => task.status === "in_review" || Boolean(task.dispatch?.handover),
  },
  { name: "transcript", content: Transcript, applies: (task) => task.dispatch !== null },
  { name: "history", content: History, applies: () => true },
];

const close = () => go(withTask(undefined));

export function TaskPanel({ id }: { id: string }) {
  const live = useTask(id);
  const task = live.value;
  const edit =
    task && canEdit(task) ? () => showOverlay(<EditTaskDialog task={task} />) : undefined;
  useShortcuts({ Escape: close, e: () => edit?.() });
  return (
    <aside class="panel" ref={useBorrowedFocus()} tabIndex={-1} aria-label={`Task ${id}`}>
      <header class="bar row">
        {task && <StatusLabel status={task.status} />}
        <span class="muted grow truncate">{id}</span>
        <ConnectionMarker />
        {edit && <IconButton icon={Pencil} label="Edit" onClick={edit} />}
        {task && <Menu label="More actions" items={offered(task, OTHER_MOVES)} />}
        <IconButton icon={X} label="Close the task" onClick={close} />
      </header>
      <Loaded live={live}>{(loaded) => <PanelContent task={loaded} />}</Loaded>
    </aside>
  );
}

/** Moves the focus to an element, and back to where it was when the element goes. */
function useBorrowedFocus() {
  const element = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const previous = document.activeElement;
    element.current?.focus({ preventScroll: true });
    return () => {
      if (previous instanceof HTMLElement) previous.focus({ preventScroll: true });
    };
  }, []);
  return element;
}

function PanelContent({ task }: { task: Task }) {
  const tabs = TABS.filter((tab) => tab.applies(task));
  const { name: current, content: Content } =
    tabs.find(({ name }) => name === route.value.tab) ?? DETAILS;
  const actions = offered(task, MAIN_MOVES);
  return (
    <>
      <div class="panel-heading stack">
        <h2 class="clamp" dir="auto" title={task.title}>
          {task.title}
        </h2>
        {actions.length > 0 && (
          <div class="row wrap">
            <ActionButtons actions={actions} />
          </div>
        )}
      </div>
      <Tabs
        label="About the task"
        names={tabs.map(({ name }) => name)}
        current={current}
        routeTo={(name) => withTask(task.id, name)}
      />
      <Content task={task} />
    </>
  );
}
