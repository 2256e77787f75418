import type { Period } from "../generated/types";
import { STATUS_MARKS } from "../tasks/marks";
import { formatCompact, formatDuration, formatMoment } from "../ui/format";
import { Section } from "../ui/Section";
import { TimeAxis } from "../ui/TimeAxis";

const OUTCOMES = ["completed", "failed", "cancelled"] as const;

function closedIn(period: Period): number {
  return OUTCOMES.reduce((sum, outcome) => sum + period[outcome], 0);
}

/** A round number at or above the value, whose half is whole too. */
function ceilingFor(value: number): number {
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(value / 2, 1)));
  return Math.max(step * Math.ceil(value / step), step);
}

export function Throughput({ periods, periodLength }: { periods: Period[]; periodLength: number }) {
  const peak = Math.max(...periods.map(closedIn));
  const ceiling = ceilingFor(peak);
  const from = Date.parse(periods[0]?.start ?? "");
  const unit = `Tasks closed per ${formatDuration(periodLength)}`;
  return (
    <Section title="Throughput" aside={<span class="muted small">{unit}</span>}>
      <div class="card">
        <div class="chart" role="img" aria-label={`${unit}: at most ${peak}`}>
          <div class="axis scale">
            {[ceiling, ceiling / 2, 0].map((value) => (
              <span key={value}>{formatCompact(value)}</span>
            ))}
          </div>
          <div class="columns">
            {periods.map((period) => (
              <Column key={period.start} period={period} ceiling={ceiling} />
            ))}
          </div>
          <TimeAxis from={from} to={from + periods.length * periodLength} />
        </div>
        <div class="legend row">
          {OUTCOMES.map((outcome) => (
            <span key={outcome} class="labelled">
              <span class={`swatch ${outcome}`} data-tone={STATUS_MARKS[outcome].tone} />
              {STATUS_MARKS[outcome].label}
            </span>
          ))}
        </div>
      </div>
    </Section>
  );
}

function Column({ period, ceiling }: { period: Period; ceiling: number }) {
  const counts = OUTCOMES.map((outcome) => `${period[outcome]} ${outcome}`).join(", ");
  return (
    <div title={`${formatMoment(Date.parse(period.start))}: ${counts}`}>
      {OUTCOMES.filter((outcome) => period[outcome] > 0).map((outcome) => (
        <span
          key={outcome}
          class={outcome}
          data-tone={STATUS_MARKS[outcome].tone}
          style={{ height: `${(100 * period[outcome]) / ceiling}%` }}
        />
      ))}
    </div>
  );
}
