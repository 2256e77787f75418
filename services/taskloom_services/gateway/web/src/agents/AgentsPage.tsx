import { Bot } from "lucide-preact";
import { query } from "../api/client";
import type { AgentReport } from "../generated/types";
import { PageBar } from "../shell/PageBar";
import { useLive } from "../state/useLive";
import { board } from "../state/workspace";
import { Empty, ShellCommand } from "../ui/Empty";
import { formatDollars, SECOND } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Scroller } from "../ui/Scroller";
import { Section } from "../ui/Section";
import { LaunchedAgent, Worker } from "./AgentCard";

export function AgentsPage() {
  const live = useLive("agents", () => query("agent.list", {}), { poll: 5 * SECOND });
  return (
    <>
      <PageBar title="Agents" />
      <Loaded live={live}>{({ agents }) => <Agents agents={agents} />}</Loaded>
    </>
  );
}

function Agents({ agents }: { agents: AgentReport[] }) {
  const workers =
    board.value.value?.agents.filter(({ name }) => !agents.some((agent) => agent.name === name)) ??
    [];
  const spent = agents.reduce((sum, agent) => sum + agent.usage.cost, 0);
  if (agents.length + workers.length === 0) {
    return (
      <Empty
        icon={Bot}
        title="No agents yet"
        text="Describe your agents in taskloom.toml, then start a dispatcher in that repository."
      >
        <ShellCommand>taskloom init</ShellCommand>
        <ShellCommand>taskloom dispatch</ShellCommand>
      </Empty>
    );
  }
  return (
    <Scroller label="Agents">
      <div class="page">
        {agents.length > 0 && (
          <Section
            title="Launched by a dispatcher"
            count={agents.length}
            aside={<span class="muted small">{formatDollars(spent)} spent</span>}
          >
            <div class="agent-grid">
              {agents.map((agent) => (
                <LaunchedAgent key={agent.name} agent={agent} />
              ))}
            </div>
          </Section>
        )}
        {workers.length > 0 && (
          <Section title="Claiming for themselves" count={workers.length}>
            <div class="agent-grid">
              {workers
                .toSorted((one, other) => one.name.localeCompare(other.name))
                .map((load) => (
                  <Worker key={load.name} load={load} />
                ))}
            </div>
          </Section>
        )}
      </div>
    </Scroller>
  );
}
