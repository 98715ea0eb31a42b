import { type Interval, OverviewDocument } from "#operations";
import { ask } from "../../api";
import { type Changes, changed } from "../../filters/address";
import { readLabels } from "../../filters/filters";
import {
  addDays,
  instants,
  type Period,
  readCustomPeriod,
  readPeriod,
  readPreset,
  TIME_ZONE,
} from "../../filters/period";
import { DAY_MS } from "../../text/format";

export const DEFAULT_PERIOD = "14d";
const CLOCK_CHANGE_DAYS = 0.05; // a little over the hour that a day may gain

function lengthInDays({ from, to }: Period) {
  return (to.getTime() - from.getTime()) / DAY_MS;
}

function intervalFor(period: Period): Interval {
  const days = lengthInDays(period);
  if (days <= 2) return "HOUR";
  if (days <= 100) return "DAY";
  return days <= 700 ? "WEEK" : "MONTH";
}

/** The period before, and only as much of it as has passed of this one: half a day is compared with half. */
function periodBefore(period: Period): Period {
  const days = Math.max(1, Math.ceil(lengthInDays(period) - CLOCK_CHANGE_DAYS));
  const now = new Date();
  const isUnderWay = period.from < now && now < period.to;
  return { from: addDays(period.from, -days), to: addDays(isUnderWay ? now : period.to, -days) };
}

export async function loadOverview(params: URLSearchParams, signal: AbortSignal) {
  const period = readPeriod(params, DEFAULT_PERIOD);
  const interval = intervalFor(period);
  const variables = {
    period: instants(period),
    before: instants(periodBefore(period)),
    interval,
    timeZone: TIME_ZONE,
    labels: params.has("labels") ? readLabels(params.getAll("labels")) : null,
    widgetId: params.get("widgetId"),
  };

  /** The address of a list with the overview's period and filters, and more. */
  function listAddress(path: string, changes: Changes) {
    const preset = readCustomPeriod(params) ? null : readPreset(params, DEFAULT_PERIOD);
    return `${path}?${changed(params, { period: preset, ...changes })}`;
  }

  const figures = await ask(OverviewDocument, variables, signal);
  return { ...figures, period, interval, labels: params.getAll("labels"), listAddress };
}

export type OverviewData = Awaited<ReturnType<typeof loadOverview>>;

export function sum<Row>(rows: Row[], amount: (row: Row) => number | null) {
  return rows.reduce((total, row) => total + (amount(row) ?? 0), 0);
}

export function costOf(row: { usage: { estimatedCostUsd: string | null } }) {
  return Number(row.usage.estimatedCostUsd);
}

export function ratio(part: number | undefined, whole: number | undefined) {
  return whole ? (part ?? 0) / whole : null;
}
