import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Hint } from "./Hint";

interface Props {
  icon: LucideIcon;
  title: string;
  text: string;
  /** What to do next. */
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, text, children }: Props) {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      <p>
        <Hint text={text} />
      </p>
      {children && <div class="row wrap">{children}</div>}
    </div>
  );
}

export function ShellCommand({ children }: { children: string }) {
  return <code class="shell-command">{children}</code>;
}
