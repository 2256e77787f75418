const RING = { cx: 8, cy: 8, r: 6, fill: "none", "stroke-width": 2.25, pathLength: 1 };

export function ProgressRing({ share }: { share: number }) {
  return (
    <svg width="16" height="16" aria-hidden="true">
      <circle {...RING} stroke="var(--line-strong)" />
      <circle
        {...RING}
        stroke="var(--accent)"
        stroke-dasharray={`${share} 1`}
        transform="rotate(-90 8 8)"
      />
    </svg>
  );
}
