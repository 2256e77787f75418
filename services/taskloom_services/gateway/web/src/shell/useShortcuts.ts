import { useLayoutEffect, useRef } from "preact/hooks";
import { createKeybindingsHandler } from "tinykeys";
import { overlay } from "../state/overlay";

function isTyping({ target }: KeyboardEvent): boolean {
  return target instanceof Element && target.matches("input, textarea, select");
}

/** Whether a punctuation mark takes Shift depends on the keyboard. */
function spellingsOf(keys: string): string[] {
  return /^\W$/.test(keys) ? [keys, `Shift+${keys}`] : [keys];
}

/** Binds keys, such as `c`, `g b` or `$mod+k`. Plain ones rest while a field or a dialog has the focus. */
export function useShortcuts(bindings: Record<string, () => unknown>): void {
  const latest = useRef(bindings);
  latest.current = bindings;
  useLayoutEffect(() => {
    const bind = (keys: string) => (event: KeyboardEvent) => {
      const isBusy = overlay.value || document.querySelector(":popover-open");
      if (isBusy || (isTyping(event) && !keys.startsWith("$mod"))) return;
      event.preventDefault();
      latest.current[keys]?.();
    };
    const pairs = Object.keys(latest.current).flatMap((keys) =>
      spellingsOf(keys).map((spelling) => [spelling, bind(keys)]),
    );
    const handler = createKeybindingsHandler(Object.fromEntries(pairs));
    addEventListener("keydown", handler);
    return () => removeEventListener("keydown", handler);
  }, []);
}
