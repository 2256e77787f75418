import { useState } from "preact/hooks";
import { Button } from "../ui/Button";
import type { Action } from "./action";

export function ActionButton({ action: { label, icon, look, run } }: { action: Action }) {
  const [busy, setBusy] = useState(false);
  async function onClick() {
    if (busy) return;
    setBusy(true);
    await run();
    setBusy(false);
  }
  return (
    <Button icon={icon} look={look} aria-busy={busy} onClick={onClick}>
      {label}
    </Button>
  );
}

export function ActionButtons({ actions }: { actions: Action[] }) {
  return (
    <>
      {actions.map((action) => (
        <ActionButton key={action.label} action={action} />
      ))}
    </>
  );
}
