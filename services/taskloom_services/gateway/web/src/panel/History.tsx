import type { Event, EventType, Status, Task } from "../generated/types";
import { STATUS_MARKS } from "../tasks/marks";
import { Actor } from "../ui/Actor";
import { Age } from "../ui/Age";
import { capitalize } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Scroller } from "../ui/Scroller";
import { Section } from "../ui/Section";
import { useTaskEvents } from "./records";

interface Facts {
  actor: string;
  status: Status;
  attempt: number;
  assignee: string | null;
  text?: string;
  changed?: string[];
  passed?: boolean;
  alert?: { message: string } | null;
}

const factsOf = (event: Event) => event.data as unknown as Facts;

/** For the events whose type does not say it well. */
const PHRASES: Partial<Record<EventType, (facts: Facts) => string>> = {
  "task.updated": ({ changed = [] }) => `Changed ${changed.join(", ").replaceAll("_", " ")}`,
  "task.relinked": () => "Dependencies changed",
  "task.noted": () => "Note",
  "task.assigned": ({ assignee }) => (assignee ? `Assigned to ${assignee}` : "Assignment cleared"),
  "task.unstuck": () => "No longer stuck",
  "task.submitted": () => "Submitted for review",
  "task.checked": ({ passed }) => (passed ? "Check passed" : "Check failed"),
  "task.alerted": ({ alert }) => alert?.message ?? "No longer needs anybody",
};

export function History({ task }: { task: Task }) {
  return (
    <Loaded live={useTaskEvents(task.id)}>
      {(events) => <Attempts events={events.filter(({ type }) => type.startsWith("task."))} />}
    </Loaded>
  );
}

function Attempts({ events }: { events: Event[] }) {
  const attempts = [...new Set(events.map((event) => factsOf(event).attempt))];
  return (
    <Scroller label="History">
      <div class="panel-body stack">
        {attempts.map((attempt) => (
          <Attempt
            key={attempt}
            number={attempt}
            events={events.filter((event) => factsOf(event).attempt === attempt)}
          />
        ))}
      </div>
    </Scroller>
  );
}

function Attempt({ number, events }: { number: number; events: Event[] }) {
  const holder = number > 0 && events.map(factsOf)[0]?.assignee;
  return (
    <Section
      title={number > 0 ? `Attempt ${number}` : "Before the first attempt"}
      aside={holder && <Actor name={holder} />}
    >
      <ol class="history">
        {events.map((event) => (
          <Happening key={event.id} event={event} />
        ))}
      </ol>
    </Section>
  );
}

function Happening({ event }: { event: Event }) {
  const facts = factsOf(event);
  const phrase =
    PHRASES[event.type as EventType]?.(facts) ?? capitalize(event.type.replace("task.", ""));
  return (
    <li data-tone={STATUS_MARKS[facts.status].tone}>
      <div class="row">
        <span class="grow">
          {phrase} <span class="muted">· {facts.actor}</span>
        </span>
        <Age since={event.time} suffix=" ago" />
      </div>
      {facts.text && (
        <p class="muted clamp" dir="auto">
          {facts.text}
        </p>
      )}
    </li>
  );
}
