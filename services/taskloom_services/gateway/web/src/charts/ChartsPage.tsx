import { ChartColumn } from "lucide-preact";
import { query } from "../api/client";
import type { Flow } from "../generated/types";
import { PageBar } from "../shell/PageBar";
import { changed, route } from "../state/route";
import { useLive } from "../state/useLive";
import { Empty } from "../ui/Empty";
import { capitalize, formatCount, MINUTE, SECOND } from "../ui/format";
import { Loaded } from "../ui/Loaded";
import { Scroller } from "../ui/Scroller";
import { Tabs } from "../ui/Tabs";
import { Stays } from "./Stays";
import { Throughput } from "./Throughput";

const LAST_HOUR = { name: "last hour", period_minutes: 1, periods: 60 };
const RANGES = [
  LAST_HOUR,
  { name: "last day", period_minutes: 30, periods: 48 },
  { name: "last week", period_minutes: 240, periods: 42 },
  { name: "last month", period_minutes: 1440, periods: 30 },
];
const MEASURES = ["created", "completed", "failed", "cancelled"] as const;

export function ChartsPage() {
  const { name, ...range } = RANGES.find((each) => each.name === route.value.range) ?? LAST_HOUR;
  const live = useLive(name, () => query("board.flow", range), { rest: SECOND });
  return (
    <>
      <PageBar title="Charts" />
      <Tabs
        label="Range"
        names={RANGES.map((each) => each.name)}
        current={name}
        routeTo={(next) => changed({ range: next })}
      />
      <Loaded live={live}>
        {(flow) => (
          <Charts flow={flow} rangeName={name} periodLength={range.period_minutes * MINUTE} />
        )}
      </Loaded>
    </>
  );
}

function Charts({
  flow,
  rangeName,
  periodLength,
}: {
  flow: Flow;
  rangeName: string;
  periodLength: number;
}) {
  const totals = MEASURES.map((measure) => ({
    measure,
    total: flow.periods.reduce((sum, period) => sum + period[measure], 0),
  }));
  if (totals.every(({ total }) => total === 0) && flow.stays.every(({ count }) => count === 0)) {
    return (
      <Empty
        icon={ChartColumn}
        title={`Nothing happened in the ${rangeName}`}
        text="Pick a longer range, or come back once some tasks have moved."
      />
    );
  }
  return (
    <Scroller label="Charts">
      <div class="page">
        <div class="stats card">
          {totals.map(({ measure, total }) => (
            <p key={measure}>
              <span class="muted">{capitalize(measure)}</span>
              <strong>{formatCount(total)}</strong>
            </p>
          ))}
        </div>
        <Throughput periods={flow.periods} periodLength={periodLength} />
        <Stays stays={flow.stays} />
      </div>
    </Scroller>
  );
}
