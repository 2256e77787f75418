import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Refusal } from "../api/refusal";
import { Hint } from "./Hint";
import type { Tone } from "./tone";

interface Props {
  tone: Tone;
  icon: LucideIcon;
  role?: "alert";
  children: ComponentChildren;
}

export function Notice({ tone, icon: Icon, role, children }: Props) {
  return (
    <div class="notice" data-tone={tone} role={role}>
      <Icon />
      <div class="grow">{children}</div>
    </div>
  );
}

export function RefusalNotice({ refusal }: { refusal: Refusal }) {
  return (
    <Notice tone="red" icon={CircleAlert} role="alert">
      <p>{refusal.message}</p>
      <p class="muted">
        <Hint text={refusal.hint} />
      </p>
    </Notice>
  );
}
