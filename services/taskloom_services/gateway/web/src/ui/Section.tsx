import type { ComponentChildren } from "preact";
import { formatCount } from "./format";

interface Props {
  title: string;
  count?: number;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, count, aside, children }: Props) {
  return (
    <section class="section" aria-label={title}>
      <header class="row">
        <h2>{title}</h2>
        {count !== undefined && <span class="count">{formatCount(count)}</span>}
        <span class="grow" />
        {aside}
      </header>
      {children}
    </section>
  );
}
