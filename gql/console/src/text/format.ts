// Numbers and times in the viewer's language and time zone.
import type { TokensFragment } from "#operations";
import { locale, t } from "./translate";

export const NOTHING = "–";

const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
const HALF_A_YEAR_MS = 183 * DAY_MS;

type Amount = number | string | null | undefined;

function numberFormat(options: Intl.NumberFormatOptions) {
  const format = new Intl.NumberFormat(locale, options);
  return (value: Amount) => (value == null ? NOTHING : format.format(Number(value)));
}

function timeFormat(options: Intl.DateTimeFormatOptions) {
  const format = new Intl.DateTimeFormat(locale, options);
  return (time: string | Date) => format.format(new Date(time));
}

const unit = (unit: string, digits: number) =>
  numberFormat({ style: "unit", unit, maximumFractionDigits: digits });
const DOLLARS = { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" } as const;
const cents = numberFormat(DOLLARS);
const smallDollars = numberFormat({ ...DOLLARS, minimumSignificantDigits: 2, maximumSignificantDigits: 2 });
const milliseconds = unit("millisecond", 0);
const seconds = unit("second", 1);
const minutes = unit("minute", 0);
const hours = unit("hour", 1);
const days = unit("day", 0);

export const formatCount = numberFormat({});
export const formatShare = numberFormat({ style: "percent", maximumFractionDigits: 1 });
export const formatChange = numberFormat({ style: "percent", signDisplay: "exceptZero" });
export const formatDifference = numberFormat({ maximumFractionDigits: 0, signDisplay: "exceptZero" });

/** An amount under ten cents keeps two digits, so that it never reads as free. */
export function formatDollars(value: Amount) {
  const amount = Number(value);
  return amount > 0 && amount < 0.1 ? smallDollars(value) : cents(value);
}

export function formatDuration(ms: number | null | undefined) {
  if (ms == null || ms < SECOND_MS) return milliseconds(ms);
  if (ms < 2 * MINUTE_MS) return seconds(ms / SECOND_MS);
  if (ms < 2 * HOUR_MS) return minutes(ms / MINUTE_MS);
  if (ms < 2 * DAY_MS) return hours(ms / HOUR_MS);
  return days(ms / DAY_MS);
}

export const formatDay = timeFormat({ month: "short", day: "numeric" });
export const formatClock = timeFormat({ timeStyle: "short" });
export const formatExactTime = timeFormat({ dateStyle: "medium", timeStyle: "long" });
const timeWithoutYear = timeFormat({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const timeWithYear = timeFormat({ dateStyle: "medium", timeStyle: "short" });

export function formatTime(time: string | Date) {
  const isRecent = Math.abs(Date.now() - new Date(time).getTime()) < HALF_A_YEAR_MS;
  return isRecent ? timeWithoutYear(time) : timeWithYear(time);
}

/** The id that the sender gave, without the type in front. */
export function sendersId(id: string) {
  return id.slice(id.indexOf(":") + 1);
}

export function describeTokens(usage: TokensFragment) {
  const parts = [t("{input} in, {output} out", { input: usage.inputTokens, output: usage.outputTokens })];
  if (usage.cacheReadTokens) parts.push(t("{count} from the cache", { count: usage.cacheReadTokens }));
  if (usage.reasoningTokens) parts.push(t("{count} for reasoning", { count: usage.reasoningTokens }));
  return parts.join(" · ");
}
