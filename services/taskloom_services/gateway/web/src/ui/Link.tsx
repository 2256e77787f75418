import type { ComponentChildren } from "preact";
import { addressOf, go, type Route } from "../state/route";

interface Props {
  to: Route;
  class?: string;
  title?: string;
  current?: boolean;
  style?: Record<string, string>;
  "data-tone"?: string;
  children: ComponentChildren;
}

export function Link({ to, current, children, ...rest }: Props) {
  function onClick(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  }
  return (
    <a href={addressOf(to)} aria-current={current ? "true" : undefined} onClick={onClick} {...rest}>
      {children}
    </a>
  );
}
