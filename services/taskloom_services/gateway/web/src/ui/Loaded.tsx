import { CircleAlert, LoaderCircle } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Live } from "../state/useLive";
import { Empty } from "./Empty";

export function Loading() {
  return (
    <div class="empty muted" role="status" aria-busy="true">
      <span class="labelled">
        <LoaderCircle class="spinning" />
        Loading
      </span>
    </div>
  );
}

interface Props<Value> {
  live: Live<Value>;
  children: (value: Value) => ComponentChildren;
}

/** The last good answer stays up through an outage, which the connection marker tells of. */
export function Loaded<Value>({ live: { value, refusal }, children }: Props<Value>) {
  if (value !== undefined) return <>{children(value)}</>;
  if (refusal) return <Empty icon={CircleAlert} title={refusal.message} text={refusal.hint} />;
  return <Loading />;
}
