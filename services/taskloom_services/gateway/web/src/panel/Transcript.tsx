import {
  Bot,
  Brain,
  Coins,
  Info,
  type LucideIcon,
  MessageSquare,
  ScrollText,
  ShieldQuestion,
  Terminal,
  Wrench,
} from "lucide-preact";
import { useMemo } from "preact/hooks";
import { query } from "../api/client";
import type { Launch, Task, TranscriptEntry } from "../generated/types";
import { changed, go, route } from "../state/route";
import { about, useLive } from "../state/useLive";
import { Badge } from "../ui/Badge";
import { Empty } from "../ui/Empty";
import { capitalize, formatSeconds, SECOND } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Markdown } from "../ui/Markdown";
import { Scroller } from "../ui/Scroller";
import { readOn } from "./records";

/** Entries are not events, so a running session is asked for new ones. */
const POLL_WHILE_RUNNING = SECOND / 2;
/** These arrive in pieces, which read as one text. */
const STREAMED = ["message", "thought", "output"];
/** Joining stops here, so that a long text is not drawn again for each new piece. */
const PASSAGE_CHARACTERS = 20_000;
const ICONS: Record<string, LucideIcon> = {
  prompt: MessageSquare,
  message: Bot,
  thought: Brain,
  tool: Wrench,
  permission: ShieldQuestion,
  output: Terminal,
  usage: Coins,
};

export function Transcript({ task }: { task: Task }) {
  const sessions = task.dispatch?.launches.filter((launch) => launch.state !== "queued") ?? [];
  const session = sessions.find(({ id }) => id === route.value.session) ?? sessions.at(-1);
  if (!session)
    return (
      <Empty
        icon={ScrollText}
        title="No session yet"
        text="What the agent says and does shows here once its session starts."
      />
    );
  return (
    <>
      <div class="session-bar row">
        <span class="chip">
          <select
            aria-label="Session"
            value={session.id}
            onChange={(event) => go(changed({ session: event.currentTarget.value }))}
          >
            {sessions.map(({ id, agent, purpose }, index) => (
              <option key={id} value={id}>
                Session {index + 1}: {agent}
                {purpose === "review" && ", reviewing"}
              </option>
            ))}
          </select>
        </span>
        <span class="grow muted small">Read-only</span>
        <SessionState session={session} />
      </div>
      <Entries key={session.id} session={session} />
    </>
  );
}

function SessionState({ session }: { session: Launch }) {
  if (session.state === "settled" || session.state === "closing") return <Badge>Ended</Badge>;
  return session.rests ? (
    <Badge>Waiting</Badge>
  ) : (
    <Badge tone="green">{capitalize(session.state)}</Badge>
  );
}

function Entries({ session: { id, task, state } }: { session: Launch }) {
  async function pageAfter(last?: TranscriptEntry) {
    const { entries, more } = await query("transcript.list", {
      task,
      session: id,
      after: last?.number,
    });
    return { items: entries, more };
  }
  const isOver = state === "settled";
  const live = useLive<TranscriptEntry[]>(String(isOver), (known) => readOn(known, pageAfter), {
    ...about(task),
    poll: isOver ? undefined : POLL_WHILE_RUNNING,
  });
  return <Loaded live={live}>{(entries) => <Passages entries={entries} />}</Loaded>;
}

function joined(entries: TranscriptEntry[]): TranscriptEntry[] {
  const passages: TranscriptEntry[] = [];
  for (const entry of entries) {
    const last = passages.at(-1);
    const continues =
      last?.kind === entry.kind &&
      STREAMED.includes(entry.kind) &&
      last.text.length < PASSAGE_CHARACTERS;
    if (continues) last.text += entry.text;
    else passages.push({ ...entry });
  }
  return passages;
}

function Passages({ entries }: { entries: TranscriptEntry[] }) {
  const passages = useMemo(() => joined(entries), [entries]);
  return (
    <Scroller label="Transcript" class="following">
      <ol class="transcript panel-body stack">
        {passages.map(({ number, kind, time, text }) => {
          const Icon = ICONS[kind] ?? Info;
          return (
            <li key={number}>
              <Icon />
              <div class="row">
                <h3 class="grow">{capitalize(kind)}</h3>
                <time class="count" dateTime={time}>
                  {formatSeconds(Date.parse(time))}
                </time>
              </div>
              <PassageText kind={kind} text={text} />
            </li>
          );
        })}
      </ol>
    </Scroller>
  );
}

function PassageText({ kind, text }: { kind: string; text: string }) {
  switch (kind) {
    case "prompt":
      return (
        <details>
          <summary>What the agent was told</summary>
          <Markdown text={text} />
        </details>
      );
    case "message":
    case "thought":
      return <Markdown text={text} />;
    case "tool":
    case "output":
      return <pre class="output">{text}</pre>;
    default:
      return (
        <p class="muted" dir="auto">
          {text}
        </p>
      );
  }
}
