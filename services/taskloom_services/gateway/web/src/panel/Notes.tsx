import { useState } from "preact/hooks";
import { canSend } from "../actions/legality";
import { command } from "../api/client";
import type { Note, NoteKind } from "../generated/types";
import { Actor } from "../ui/Actor";
import { Age } from "../ui/Age";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { useSubmission } from "../ui/Form";
import { capitalize, plural } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { RefusalNotice } from "../ui/Notice";
import { Section } from "../ui/Section";
import type { Tone } from "../ui/tone";
import { useNotes } from "./records";

const LATEST_SHOWN = 20;
const TONES: Record<Exclude<NoteKind, "note">, Tone> = {
  summary: "green",
  failure: "red",
  hold: "blue",
  feedback: "violet",
};

export function Notes({ task }: { task: string }) {
  const notes = useNotes(task).value ?? [];
  const [shown, setShown] = useState(LATEST_SHOWN);
  const earlier = notes.length > shown && (
    <Button look="quiet" onClick={() => setShown(2 * shown)}>
      {plural(notes.length - shown, "earlier note")}
    </Button>
  );
  return (
    <Section title="Notes" count={notes.length} aside={earlier}>
      {notes.slice(-shown).map((note) => (
        <NoteCard key={note.seq} note={note} />
      ))}
      {canSend("task.note") && <NoteForm task={task} />}
    </Section>
  );
}

function NoteCard({ note }: { note: Note }) {
  return (
    <article class="note card">
      <header class="row">
        <Actor name={note.actor} />
        {note.kind !== "note" && <Badge tone={TONES[note.kind]}>{capitalize(note.kind)}</Badge>}
        <span class="grow" />
        <Age since={note.created_at} suffix=" ago" />
      </header>
      <Markdown text={note.text} />
    </article>
  );
}

function NoteForm({ task }: { task: string }) {
  const { busy, refusal, handlers } = useSubmission(async ({ text = "" }, form) => {
    await command("task.note", { task, text });
    form.reset();
  });
  return (
    <form class="note-form section" {...handlers}>
      <textarea
        class="input"
        name="text"
        dir="auto"
        aria-label="New note"
        placeholder="Leave a note for whoever works on this"
        required
      />
      {refusal && <RefusalNotice refusal={refusal} />}
      <Button type="submit" disabled={busy}>
        Add note
      </Button>
    </form>
  );
}
