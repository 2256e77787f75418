import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./Button";
import { formatCount } from "./format";

const SHOWN_AT_FIRST = 6;
const SHOWN_PER_CLICK = 30;

interface Props<Item> {
  items: readonly Item[];
  /** Gives an item's `li`. */
  children: (item: Item) => VNode;
}

/** The first few of what may be very many, with a button for more. */
export function ShortList<Item>({ items, children }: Props<Item>) {
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  if (items.length === 0) return null;
  return (
    <ul class="card divided">
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <li class="entry row">
          <span class="muted grow">and {formatCount(items.length - shown)} more</span>
          <Button look="quiet" onClick={() => setShown(shown + SHOWN_PER_CLICK)}>
            Show more
          </Button>
        </li>
      )}
    </ul>
  );
}
