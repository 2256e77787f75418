import type { Usage } from "../generated/types";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const LOCALE = "en";

export const formatCount = new Intl.NumberFormat(LOCALE).format;
export const formatCompact = new Intl.NumberFormat(LOCALE, { notation: "compact" }).format;
export const formatPercent = new Intl.NumberFormat(LOCALE, { style: "percent" }).format;
export const formatDollars = new Intl.NumberFormat(LOCALE, { style: "currency", currency: "USD" })
  .format;
export const formatMoment = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "short",
}).format;
export const formatDay = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" })
  .format;
export const formatClock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" }).format;
export const formatSeconds = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" }).format;

export function formatDuration(milliseconds: number): string {
  if (milliseconds < SECOND) return "<1s";
  if (milliseconds < MINUTE) return `${Math.floor(milliseconds / SECOND)}s`;
  if (milliseconds < HOUR) return `${Math.floor(milliseconds / MINUTE)}m`;
  if (milliseconds < DAY) return `${Math.floor(milliseconds / HOUR)}h`;
  return `${Math.floor(milliseconds / DAY)}d`;
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

export function formatUsage({ cost, input_tokens, output_tokens }: Usage): string {
  const tokens = input_tokens + output_tokens;
  if (tokens > 0) return `${formatDollars(cost)} · ${formatCompact(tokens)} tokens`;
  return cost > 0 ? formatDollars(cost) : "None reported";
}

/** For text that somebody approves: a hidden change of direction can make it read as other text. */
export function withControlsShown(text: string): string {
  const codeOf = (control: string) => control.charCodeAt(0).toString(16).toUpperCase();
  return text.replace(/\p{Bidi_Control}/gu, (control) => `<U+${codeOf(control).padStart(4, "0")}>`);
}
