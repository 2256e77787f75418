import { now } from "../state/clock";
import { formatDuration, formatMoment } from "./format";

/** How long ago something happened. */
export function Age({ since, suffix = "" }: { since: string; suffix?: string }) {
  const moment = Date.parse(since);
  return (
    <time class="count" dateTime={since} title={formatMoment(moment)}>
      {formatDuration(now.value - moment)}
      {suffix}
    </time>
  );
}
