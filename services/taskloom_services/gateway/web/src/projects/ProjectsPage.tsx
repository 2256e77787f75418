import { Workflow } from "lucide-preact";
import { NewTaskButton } from "../actions/NewTaskButton";
import { query } from "../api/client";
import { OPEN } from "../generated/tables";
import type { Status, Task, TaskPage } from "../generated/types";
import { PageBar } from "../shell/PageBar";
import { FINISHED } from "../state/cards";
import { useLive } from "../state/useLive";
import { StatusIcon } from "../tasks/marks";
import { Empty, ShellCommand } from "../ui/Empty";
import { SECOND } from "../ui/format";
import { Link } from "../ui/Link";
import { Loaded } from "../ui/Loaded";
import { ProgressBar } from "../ui/ProgressBar";
import { Section } from "../ui/Section";
import { ShortList } from "../ui/ShortList";

const NEWEST_LISTED = 200;

function listProjects(status: readonly Status[]) {
  return query("task.list", {
    kind: ["project"],
    status: [...status],
    newest_first: true,
    limit: NEWEST_LISTED,
  });
}

export function ProjectsPage() {
  const live = useLive(
    "projects",
    () => Promise.all([listProjects(OPEN), listProjects(FINISHED)]),
    { rest: SECOND },
  );
  return (
    <>
      <PageBar title="Projects">
        <NewTaskButton noun="project" />
      </PageBar>
      <Loaded live={live}>
        {([open, finished]) =>
          open.total + finished.total === 0 ? (
            <Empty
              icon={Workflow}
              title="No projects yet"
              text="A project groups tasks, and shows their dependencies, progress and critical path."
            >
              <NewTaskButton noun="project" look="plain" />
              <ShellCommand>taskloom plan plan.yaml</ShellCommand>
            </Empty>
          ) : (
            <div class="scroll">
              <div class="page">
                <Projects title="Open" page={open} />
                <Projects title="Finished" page={finished} />
              </div>
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function Projects({ title, page }: { title: string; page: TaskPage }) {
  if (page.total === 0) return null;
  return (
    <Section title={title} count={page.total}>
      <ShortList items={page.tasks}>
        {(project) => <ProjectLine key={project.id} project={project} />}
      </ShortList>
    </Section>
  );
}

function ProjectLine({ project }: { project: Task }) {
  const { total = 0, completed = 0, cancelled = 0 } = project.progress ?? {};
  const wanted = total - cancelled;
  return (
    <li>
      <Link class="project-line row" to={{ view: "projects", project: project.id }}>
        {project.status === "pending" ? (
          <Workflow class="muted" />
        ) : (
          <StatusIcon status={project.status} />
        )}
        <div class="grow">
          <p class="title truncate">
            <bdi>{project.title}</bdi>
          </p>
          <p class="muted truncate">
            <bdi>{project.description || project.id}</bdi>
          </p>
        </div>
        <ProgressBar shares={[{ tone: "green", count: completed }]} total={wanted} />
        <span class="count">
          {completed} of {wanted}
        </span>
      </Link>
    </li>
  );
}
