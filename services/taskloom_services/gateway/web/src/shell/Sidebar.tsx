import { Search } from "lucide-preact";
import { OPEN } from "../generated/tables";
import type { Board } from "../generated/types";
import { route, type View } from "../state/route";
import { board, workspace } from "../state/workspace";
import { Avatar } from "../ui/Actor";
import { IconButton } from "../ui/Button";
import { formatCompact } from "../ui/format";
import { Link } from "../ui/Link";
import { ProgressRing } from "../ui/ProgressRing";
import { openCommandMenu } from "./CommandMenu";
import { SHOW_SHORTCUTS, SIGN_OUT, SWITCH_THEME } from "./commands";
import { Keys } from "./Keys";
import { Logo } from "./Logo";
import { currentView, DESTINATIONS, routeTo } from "./views";

export function Sidebar() {
  const summary = board.value.value;
  return (
    <div class="sidebar">
      <header class="row wide-only">
        <Logo />
        <strong>Taskloom</strong>
        <span class="muted truncate">{workspace.value?.workspace}</span>
      </header>
      <nav aria-label="Views">
        <button type="button" class="option wide-only" onClick={openCommandMenu}>
          <Search />
          <span class="grow">Search</span>
          <Keys keys="$mod+k" />
        </button>
        {DESTINATIONS.map(({ view, label, icon: Icon }) => (
          <Link key={view} class="option" to={routeTo(view)} current={view === currentView()}>
            <Icon />
            <span class="grow">{label}</span>
            {summary && <ViewCount view={view} summary={summary} />}
          </Link>
        ))}
      </nav>
      <nav class="scroll wide-only" aria-label="Open projects">
        {summary && <ProjectLinks summary={summary} />}
      </nav>
      <Account />
    </div>
  );
}

function ViewCount({ view, summary }: { view: View; summary: Board }) {
  if (view === "attention" && summary.attention_total > 0) {
    return <span class="alert-count">{formatCompact(summary.attention_total)}</span>;
  }
  const open = OPEN.reduce((sum, status) => sum + (summary.counts[status] ?? 0), 0);
  return view === "board" && open > 0 ? <span class="count">{formatCompact(open)}</span> : null;
}

function ProjectLinks({ summary }: { summary: Board }) {
  const projects = summary.projects.filter(({ status }) => OPEN.includes(status));
  if (projects.length === 0) return null;
  const shown = currentView() === "projects" && route.value.project;
  return (
    <>
      <h2>Open projects</h2>
      {projects.map(({ id, title, completed, total }) => (
        <Link key={id} class="option" to={{ view: "projects", project: id }} current={id === shown}>
          <ProgressRing share={completed / (total || 1)} />
          <bdi class="grow truncate">{title}</bdi>
          <span class="count">
            {completed}/{total}
          </span>
        </Link>
      ))}
    </>
  );
}

function Account() {
  const { actor = "", role } = workspace.value?.caller ?? {};
  return (
    <footer class="row wide-only">
      <Avatar name={actor} />
      <span class="grow truncate" title={`Role: ${role}`}>
        {actor}
      </span>
      <span class="fixed">
        {[SHOW_SHORTCUTS, SWITCH_THEME, SIGN_OUT].map(({ label, icon, run }) => (
          <IconButton key={label} icon={icon} label={label} onClick={run} />
        ))}
      </span>
    </footer>
  );
}
