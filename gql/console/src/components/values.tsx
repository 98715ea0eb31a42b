// Small pieces that show one value the same way on every page.
import { ThumbsdownIcon, ThumbsupIcon } from "@primer/octicons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { EstimateFragment, Rating } from "#operations";
import { formatDollars, formatExactTime, formatTime, NOTHING } from "../text/format";
import { type Named, nameOf } from "../text/names";
import { type Text, t } from "../text/translate";

const TONES: Partial<Record<Named, string>> = {
  SUCCEEDED: "good",
  APPROVED: "good",
  RESOLVED: "good",
  FAILED: "bad",
  REJECTED: "bad",
  TIMEOUT: "bad",
  NOT_SENT: "bad",
  WAITING: "warning",
  PENDING: "warning",
  RUNNING: "active",
  IN_REVIEW: "active",
};

export function State({ value }: { value: Named }) {
  return <span className={`state ${TONES[value] ?? ""}`}>{nameOf(value)}</span>;
}

export function Thumb({ rating }: { rating: Rating }) {
  if (rating === "UP") return <ThumbsupIcon className="thumb good" aria-label={nameOf(rating)} />;
  return <ThumbsdownIcon className="thumb bad" aria-label={nameOf(rating)} />;
}

export function Time({ value }: { value: string | null }) {
  if (!value) return NOTHING;
  return (
    <time dateTime={value} title={formatExactTime(value)}>
      {formatTime(value)}
    </time>
  );
}

export function Unpriced({ count }: { count: number }) {
  if (!count) return null;
  return (
    <span
      className="badge warning"
      title={t("Attempts that used tokens but have no price. The cost lacks them.")}
    >
      {t("+{count} unpriced", { count })}
    </span>
  );
}

export function Cost({ usage }: { usage: EstimateFragment }) {
  return (
    <>
      {formatDollars(usage.estimatedCostUsd)} <Unpriced count={usage.unpricedAttemptCount} />
    </>
  );
}

/** Each label leads to the rows of that list which have it. */
export function Labels({ labels, list }: { labels: { name: string; value: string }[]; list: string }) {
  if (!labels.length) return null;
  return (
    <div className="row">
      {labels.map(({ name, value }) => (
        <Link
          key={name}
          className="badge"
          to={`${list}?${new URLSearchParams({ labels: `${name}=${value}` })}`}
        >
          {name}: {value}
        </Link>
      ))}
    </div>
  );
}

/** Named values in the order given. Those that are missing are left out. */
export function Facts({ facts }: { facts: Partial<Record<Text, ReactNode>> }) {
  const known = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{t(name as Text)}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
