import { useLayoutEffect, useRef } from "preact/hooks";
import { createKeybindingsHandler } from "tinykeys";
import { overlay } from "../state/overlay";

function isTyping({ target }: KeyboardEvent): boolean {
  return target instanceof Element && target.matches("input, textarea, select");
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
    const handler = createKeybindingsHandler(
      Object.fromEntries(Object.keys(latest.current).map((keys) => [keys, bind(keys)])),
    );
    addEventListener("keydown", handler);
    return () => removeEventListener("keydown", handler);
  }, []);
}
