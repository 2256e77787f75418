import { CircleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { AgentsPage } from "../agents/AgentsPage";
import { AttentionPage } from "../attention/AttentionPage";
import { ChartsPage } from "../charts/ChartsPage";
import { TaskPanel } from "../panel/TaskPanel";
import { ProjectPage } from "../projects/ProjectPage";
import { ProjectsPage } from "../projects/ProjectsPage";
import { overlay } from "../state/overlay";
import { openTask, route, type View } from "../state/route";
import { BoardLayout } from "../tasks/BoardLayout";
import { ListLayout } from "../tasks/ListLayout";
import { TasksPage } from "../tasks/TasksPage";
import { Button } from "../ui/Button";
import { Empty } from "../ui/Empty";
import { openCommandMenu } from "./CommandMenu";
import { pageCommands } from "./commands";
import { Sidebar } from "./Sidebar";
import { Toasts } from "./Toasts";
import { useShortcuts } from "./useShortcuts";
import { currentView } from "./views";

const PAGES: Record<View, (project?: string) => VNode> = {
  attention: () => <AttentionPage />,
  board: () => <TasksPage title="Board" layout={BoardLayout} />,
  list: () => <TasksPage title="List" layout={ListLayout} />,
  projects: (project) => (project ? <ProjectPage key={project} id={project} /> : <ProjectsPage />),
  agents: () => <AgentsPage />,
  charts: () => <ChartsPage />,
};

export function Dashboard() {
  const bound = pageCommands().flatMap(({ keys, run }) => (keys ? [[keys, run]] : []));
  useShortcuts({ ...Object.fromEntries(bound), "$mod+k": openCommandMenu });
  const [view, task] = [currentView(), openTask.value];
  return (
    <div class="app">
      <Sidebar />
      <div class="stage">
        <main>
          <Contained key={view}>{PAGES[view](route.value.project)}</Contained>
        </main>
        {task && (
          <Contained key={task}>
            <TaskPanel id={task} />
          </Contained>
        )}
      </div>
      {overlay.value}
      <Toasts />
    </div>
  );
}

/** A fault in one part leaves the rest of the page working. */
function Contained({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary(reportError);
  if (!error) return <>{children}</>;
  return (
    <Empty icon={CircleAlert} title="This could not be shown" text={String(error)}>
      <Button onClick={retry}>Try again</Button>
    </Empty>
  );
}
