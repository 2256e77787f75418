import { useShortcuts } from "../shell/useShortcuts";
import { go, openTask, withTask } from "../state/route";

/** `j` and `k` open the next and the previous of some tasks. */
export function useStepping(ids: () => string[]): void {
  function step(by: number) {
    const order = ids();
    const next = order[order.indexOf(openTask.value ?? "") + by];
    if (next) go(withTask(next), { replace: true });
  }
  useShortcuts({ j: () => step(1), k: () => step(-1) });
}
