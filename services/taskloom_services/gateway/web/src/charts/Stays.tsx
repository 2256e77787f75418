import type { Stay } from "../generated/types";
import { STATUS_MARKS, StatusLabel } from "../tasks/marks";
import { formatDuration, plural, SECOND } from "../ui/format";
import { Section } from "../ui/Section";

const averageOf = ({ seconds, count }: Stay) => (seconds * SECOND) / (count || 1);

export function Stays({ stays }: { stays: Stay[] }) {
  const longest = Math.max(1, ...stays.map(averageOf));
  return (
    <Section title="Time in each status" aside={<span class="muted small">Average per stay</span>}>
      <ul class="card divided">
        {stays.map((stay) => (
          <li key={stay.status} class="entry measure" title={plural(stay.count, "stay")}>
            <StatusLabel status={stay.status} />
            <span
              class="meter"
              data-tone={STATUS_MARKS[stay.status].tone}
              style={{ width: `${(100 * averageOf(stay)) / longest}%` }}
            />
            <span>{stay.count > 0 ? formatDuration(averageOf(stay)) : "–"}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
