import { Pause } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { ActionButton } from "../actions/ActionButton";
import { type Action, reporting } from "../actions/action";
import { resumeLaunching } from "../actions/fixes";
import { canSend } from "../actions/legality";
import { command } from "../api/client";
import type { AgentLoad, AgentReport } from "../generated/types";
import { cards } from "../state/cards";
import { TaskLink } from "../tasks/TaskName";
import { Avatar } from "../ui/Actor";
import { Age } from "../ui/Age";
import { Badge } from "../ui/Badge";
import { formatCount, formatDollars, formatPercent } from "../ui/format";
import { Link } from "../ui/Link";

const CLAIMS_SHOWN = 4;
const UNKNOWN = "–";

interface Props {
  name: string;
  figures: Record<string, ComponentChildren>;
  state?: ComponentChildren;
  action?: Action | false;
  remark?: string;
}

export function LaunchedAgent({ agent }: { agent: AgentReport }) {
  const figures = {
    Sessions: `${agent.running} of ${agent.max_sessions}`,
    Success: agent.success_rate === null ? UNKNOWN : formatPercent(agent.success_rate),
    Spend: formatDollars(agent.usage.cost),
    "Last active": agent.last_active_at ? (
      <Age since={agent.last_active_at} suffix=" ago" />
    ) : (
      UNKNOWN
    ),
  };
  return (
    <AgentCard
      name={agent.name}
      figures={figures}
      state={<AgentState agent={agent} />}
      action={pauseOrResume(agent)}
      remark={agent.paused?.message}
    />
  );
}

export function Worker({ load: { name, working, completed, failed } }: { load: AgentLoad }) {
  const figures = {
    Working: formatCount(working),
    Success: completed + failed > 0 ? formatPercent(completed / (completed + failed)) : UNKNOWN,
    Completed: formatCount(completed),
    Failed: formatCount(failed),
  };
  return <AgentCard name={name} figures={figures} />;
}

function pauseOrResume({ name, paused }: AgentReport): Action | false {
  if (paused?.brake === "operator" || paused?.brake === "failures") return resumeLaunching(name);
  return (
    canSend("agent.pause") && {
      label: "Pause",
      icon: Pause,
      run: () => reporting(`Paused ${name}`, command("agent.pause", { agent: name })),
    }
  );
}

function AgentState({ agent }: { agent: AgentReport }) {
  if (agent.paused) return <Badge tone="amber">Paused</Badge>;
  if (!agent.online) return <Badge tone="red">Offline</Badge>;
  return agent.running > 0 ? <Badge tone="green">Working</Badge> : <Badge>Idle</Badge>;
}

function AgentCard({ name, figures, state, action, remark }: Props) {
  return (
    <article class="agent card divided" aria-label={name}>
      <header class="row">
        <Avatar name={name} />
        <h3 class="truncate">
          <Link to={{ view: "list", assignee: name }}>{name}</Link>
        </h3>
        {state}
        <span class="grow" />
        {action && <ActionButton action={action} />}
      </header>
      <dl>
        {Object.entries(figures).map(([label, figure]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      {remark && <p class="entry row muted">{remark}</p>}
      <Claims holder={name} />
    </article>
  );
}

function Claims({ holder }: { holder: string }) {
  const held = cards.value.filter((card) => card.claimed_at && card.assignee === holder);
  return (
    <ul class="divided">
      {held.length === 0 && <li class="entry row muted">Holds no task</li>}
      {held.slice(0, CLAIMS_SHOWN).map(({ id, claimed_at }) => (
        <li key={id} class="entry row">
          <TaskLink id={id} />
          {claimed_at && <Age since={claimed_at} />}
        </li>
      ))}
      {held.length > CLAIMS_SHOWN && (
        <li class="entry row muted">and {formatCount(held.length - CLAIMS_SHOWN)} more</li>
      )}
    </ul>
  );
}
