import { DAY, formatClock, formatDay, formatSeconds, MINUTE } from "./format";

const TICKS = [0, 0.25, 0.5, 0.75, 1];

function formatFor(span: number) {
  if (span > 2 * DAY) return formatDay;
  return span > 10 * MINUTE ? formatClock : formatSeconds;
}

export function TimeAxis({ from, to }: { from: number; to: number }) {
  const format = formatFor(to - from);
  return (
    <div class="axis">
      {TICKS.map((tick) => (
        <span key={tick}>{format(from + tick * (to - from))}</span>
      ))}
    </div>
  );
}
