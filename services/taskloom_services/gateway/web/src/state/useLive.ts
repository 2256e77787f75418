import { useLayoutEffect, useState } from "preact/hooks";
import { query } from "../api/client";
import { asRefusal, type Refusal } from "../api/refusal";
import type { Event } from "../generated/types";
import { SECOND } from "../ui/format";
import { pause } from "./clock";
import { onEvents } from "./feed";

const DEFAULT_REST = 300;
/** Some answers change with time alone, as when a dispatcher falls silent. */
const DEFAULT_POLL = 20 * SECOND;

interface Freshness<Value = unknown> {
  /** Which events make the answer stale. The default is all. */
  staleAfter?: (event: Event) => boolean;
  /** The least time between two reads, in milliseconds. */
  rest?: number;
  /** The most time between two reads. */
  poll?: number;
  /** Whether an answer is known to be out of date already. */
  lags?: (value: Value) => boolean;
}

export interface Live<Value> {
  value?: Value;
  refusal?: Refusal;
}

type Read<Value> = (previous: Value | undefined) => Promise<Value>;

/** Reads now and whenever the answer may be stale, one read at a time. Returns how to stop. */
export function keepFresh<Value>(
  read: Read<Value>,
  show: (live: Live<Value>) => void,
  freshness: Freshness<Value> = {},
) {
  const { staleAfter = () => true, rest = DEFAULT_REST, poll = DEFAULT_POLL, lags } = freshness;
  let value: Value | undefined;
  let [stale, busy, stopped] = [false, false, false];

  async function refresh() {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale && !stopped) {
      stale = false;
      const before = value;
      const began = performance.now();
      let refusal: Refusal | undefined;
      try {
        value = await read(value);
        stale ||= lags?.(value) ?? false;
      } catch (error) {
        refusal = asRefusal(error);
      }
      if (!stopped && (value !== before || refusal)) show({ value, refusal });
      // A slow answer earns a longer rest, so that open pages do not pile onto a busy server.
      await pause(Math.max(rest, performance.now() - began));
    }
    busy = false;
  }

  const timer = setInterval(refresh, poll);
  const unsubscribe = onEvents((events) => (!events || events.some(staleAfter)) && refresh());
  refresh();
  return () => {
    stopped = true;
    clearInterval(timer);
    unsubscribe();
  };
}

/** The answer of `read`, kept fresh. It starts over when `key` changes. */
export function useLive<Value>(
  key: string,
  read: Read<Value>,
  freshness?: Freshness<Value>,
): Live<Value> {
  const [latest, setLatest] = useState<Live<Value> & { key?: string }>({});
  useLayoutEffect(() => keepFresh(read, (live) => setLatest({ ...live, key }), freshness), [key]);
  return latest.key === key ? latest : {};
}

export function about(task: string): Freshness {
  return { staleAfter: (event) => event.subject === task, rest: 50 };
}

export function useTask(task: string) {
  return useLive(task, async () => (await query("task.get", { task })).task, about(task));
}
