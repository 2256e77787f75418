import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  class?: string;
  children: ComponentChildren;
}

/** A scrolling area that the keyboard can reach, even with no link or button in it. */
export function Scroller({ label, class: extra = "", children }: Props) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keys only what has the focus.
    <section class={`scroll ${extra}`} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}
