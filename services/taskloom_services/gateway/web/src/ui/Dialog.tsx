import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { closeOverlay } from "../state/overlay";
import { IconButton } from "./Button";

interface Props {
  title: string;
  /** A click outside closes it. Not for forms, which would lose what was typed. */
  transient?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, transient, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input, textarea, select, [type=submit]")?.focus();
    // Closing it, rather than only removing it, gives the focus back to whatever opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog
      class="dialog"
      ref={dialog}
      aria-label={title}
      closedby={transient ? "any" : "closerequest"}
      onCancel={closeOverlay}
    >
      <header class="row">
        <h2 class="grow truncate">{title}</h2>
        <IconButton icon={X} label="Close" onClick={closeOverlay} />
      </header>
      {children}
    </dialog>
  );
}
