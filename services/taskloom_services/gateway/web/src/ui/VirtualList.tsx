import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
} from "@tanstack/virtual-core";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

const OVERSCAN = 6;

interface Props<Item> {
  label: string;
  items: readonly Item[];
  rowHeight: number;
  /** The id of an item to bring into view. */
  reveal?: string;
  onEndVisible?: () => void;
  children: (item: Item) => ComponentChildren;
}

/** A scrolling list that draws only the rows in view. */
export function VirtualList<Item extends { id: string }>(props: Props<Item>) {
  const { label, items, rowHeight, reveal, onEndVisible, children } = props;
  const viewport = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const options = {
    count: items.length,
    overscan: OVERSCAN,
    estimateSize: () => rowHeight,
    getScrollElement: () => viewport.current,
    onChange: () => redraw(),
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLDivElement, HTMLLIElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());

  useEffect(() => {
    const index = items.findIndex((item) => item.id === reveal);
    if (index >= 0) virtualizer.scrollToIndex(index);
  }, [virtualizer, reveal]);

  const rows = virtualizer.getVirtualItems();
  const endIsVisible = rows.at(-1)?.index === items.length - 1;
  useEffect(() => {
    if (endIsVisible) onEndVisible?.();
  }, [endIsVisible, onEndVisible]);

  return (
    <div class="scroll" ref={viewport}>
      <ul class="virtual" aria-label={label} style={{ height: `${virtualizer.getTotalSize()}px` }}>
        {rows.map(({ index, start }) => {
          const item = items[index];
          return (
            item && (
              <li
                key={item.id}
                aria-setsize={items.length}
                aria-posinset={index + 1}
                style={{ top: `${start}px`, height: `${rowHeight}px` }}
              >
                {children(item)}
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
