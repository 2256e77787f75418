import type { Tone } from "./tone";

interface Share {
  tone: Tone;
  count: number;
}

/** A picture of counts that are also given as text beside it. */
export function ProgressBar({ shares, total }: { shares: Share[]; total: number }) {
  return (
    <div class="progress" aria-hidden="true">
      {shares.map(
        ({ tone, count }) =>
          count > 0 && (
            <span key={tone} data-tone={tone} style={{ width: `${(100 * count) / total}%` }} />
          ),
      )}
    </div>
  );
}
