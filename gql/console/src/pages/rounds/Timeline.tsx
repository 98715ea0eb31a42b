// Attempts and tool runs on one time axis.
import { SparkleIcon, ToolsIcon } from "@primer/octicons-react";
import { scaleLinear } from "@visx/scale";
import { useState } from "react";
import { Link } from "react-router";
import type {
  AttemptFragment,
  EstimateFragment,
  FinishReason,
  Purpose,
  Status,
  ToolRunRowFragment,
} from "#operations";
import { Marked } from "../../components/texts";
import { Cost } from "../../components/values";
import { addressOf } from "../../filters/address";
import { describeTokens, formatDuration } from "../../text/format";
import { nameOf } from "../../text/names";
import { type Text, t } from "../../text/translate";

const STEPS_AT_ONCE = 200;

interface Step {
  key: string;
  kind: "attempt" | "tool";
  title: string;
  address: string;
  details: (string | null | false)[];
  warnings: Text[];
  status: Status;
  errorText: string | null;
  start: number;
  durationMs: number | null;
  usage?: EstimateFragment;
}

interface Call {
  id: string;
  purpose: Purpose;
  agent: string | null;
  finishReason: FinishReason | null;
  attempts?: AttemptFragment[] | null;
}

function attemptWarnings(call: Call, attempt: AttemptFragment, previous?: AttemptFragment) {
  const warnings: Text[] = [];
  if (previous) {
    const isSameModel = previous.model === attempt.model && previous.provider === attempt.provider;
    warnings.push(isSameModel ? "Retry" : "Fallback");
  }
  const isLast = attempt === call.attempts?.at(-1);
  if (isLast && call.finishReason === "LENGTH") warnings.push("Token limit reached");
  return warnings;
}

export function attemptSteps(call: Call): Step[] {
  return (call.attempts ?? []).map((attempt, index, attempts) => ({
    ...attempt,
    key: `${call.id} ${attempt.number}`,
    kind: "attempt",
    title: attempt.model ?? t("Unknown model"),
    address: addressOf(call),
    details: [
      attempt.status !== "SUCCEEDED" && nameOf(attempt.status),
      attempt.httpStatus !== null && `HTTP ${attempt.httpStatus}`,
      call.agent,
      nameOf(call.purpose),
      attempt.usage.inputTokens > 0 && describeTokens(attempt.usage),
      attempt.firstTokenMs !== null &&
        t("first token after {time}", { time: formatDuration(attempt.firstTokenMs) }),
    ],
    warnings: attemptWarnings(call, attempt, attempts[index - 1]),
    start: Date.parse(attempt.startedAt),
  }));
}

export function toolStep(run: ToolRunRowFragment & { errorText: string | null }): Step {
  return {
    ...run,
    key: run.id,
    kind: "tool",
    title: run.toolName,
    address: addressOf(run),
    details: [
      run.status !== "SUCCEEDED" && nameOf(run.failureKind ?? run.status),
      run.httpStatus !== null && `HTTP ${run.httpStatus}`,
      t("Tool run"),
    ],
    warnings: run.retryCount > 0 ? ["Retry"] : [],
    start: Date.parse(run.startedAt),
  };
}

/** The step with the most of something, if there are several to choose from. */
function foremost(steps: Step[], amount: (step: Step) => number) {
  const ranked = steps.filter((step) => amount(step) > 0).sort((a, b) => amount(b) - amount(a));
  return ranked.length > 1 ? ranked[0] : undefined;
}

export function Timeline({ steps }: { steps: Step[] }) {
  const [shownCount, setShownCount] = useState(STEPS_AT_ONCE);
  if (!steps.length) return <p className="muted">{t("No calls or tool runs were recorded.")}</p>;

  const ordered = steps.toSorted((a, b) => a.start - b.start);
  const endOf = (step: Step) => step.start + (step.durationMs ?? 0);
  const percent = scaleLinear({
    domain: [ordered[0]?.start ?? 0, Math.max(...steps.map(endOf))],
    range: [0, 100],
  });
  const slowest = foremost(steps, (step) => step.durationMs ?? 0);
  const costliest = foremost(steps, (step) => Number(step.usage?.estimatedCostUsd ?? 0));
  // The steps that people look for are shown wherever they lie.
  const shown = ordered.filter((step, index) => index < shownCount || step === slowest || step === costliest);

  return (
    <>
      <ol className="timeline">
        {shown.map((step) => (
          <li key={step.key} data-kind={step.kind} data-status={step.status}>
            <div className="row">
              {step.kind === "tool" ? <ToolsIcon /> : <SparkleIcon />}
              <Link className="clipped" to={step.address}>
                {step.title}
              </Link>
              {step.warnings.map((warning) => (
                <span key={warning} className="badge warning">
                  {t(warning)}
                </span>
              ))}
              {step === slowest && <span className="badge">{t("Slowest")}</span>}
              {step === costliest && <span className="badge">{t("Costliest")}</span>}
            </div>
            <span className="number">{step.usage && <Cost usage={step.usage} />}</span>
            <span className="number">{formatDuration(step.durationMs)}</span>
            <div className="track">
              <span style={{ left: `${percent(step.start)}%`, right: `${100 - percent(endOf(step))}%` }} />
            </div>
            <p className="muted">{step.details.filter(Boolean).join(" · ")}</p>
            {step.errorText && (
              <p className="failure prose">
                <Marked text={step.errorText} />
              </p>
            )}
          </li>
        ))}
      </ol>
      {shown.length < steps.length && (
        <button type="button" onClick={() => setShownCount(shownCount * 4)}>
          {t("Show more ({count} left)", { count: steps.length - shown.length })}
        </button>
      )}
    </>
  );
}
