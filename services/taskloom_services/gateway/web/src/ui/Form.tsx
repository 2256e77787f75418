import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { asRefusal, type Refusal } from "../api/refusal";
import { closeOverlay } from "../state/overlay";
import { Button, type Look } from "./Button";
import { Dialog } from "./Dialog";
import { RefusalNotice } from "./Notice";

/** What a form's controls hold, by name. A box that is not ticked is left out. */
export type Values = Record<string, string>;

/** Runs `send` on submission. The controls are left alone, so a refusal keeps what was typed. */
export function useSubmission(send: (values: Values, form: HTMLFormElement) => Promise<unknown>) {
  const [busy, setBusy] = useState(false);
  const [refusal, setRefusal] = useState<Refusal | null>(null);

  async function onSubmit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (busy) return;
    const form = event.currentTarget;
    setBusy(true);
    setRefusal(null);
    try {
      await send(Object.fromEntries(new FormData(form)) as Values, form);
    } catch (error) {
      setRefusal(asRefusal(error));
    } finally {
      setBusy(false);
    }
  }

  function onKeyDown(event: KeyboardEvent & { currentTarget: HTMLFormElement }) {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
      event.currentTarget.requestSubmit();
  }

  return { busy, refusal, handlers: { onSubmit, onKeyDown } };
}

interface Props {
  title: string;
  confirm: string;
  look?: Look;
  send: (values: Values) => Promise<unknown>;
  explain?: (refusal: Refusal) => ComponentChildren;
  children: ComponentChildren;
}

export function FormDialog({ title, confirm, look = "primary", send, explain, children }: Props) {
  const { busy, refusal, handlers } = useSubmission((values) => send(values).then(closeOverlay));
  return (
    <Dialog title={title}>
      <form {...handlers}>
        <div class="dialog-body stack">{children}</div>
        <footer class="stack">
          {refusal && (explain?.(refusal) || <RefusalNotice refusal={refusal} />)}
          <div class="row">
            <span class="grow" />
            <Button look="quiet" onClick={closeOverlay}>
              Never mind
            </Button>
            <Button type="submit" look={look} disabled={busy}>
              {confirm}
            </Button>
          </div>
        </footer>
      </form>
    </Dialog>
  );
}
