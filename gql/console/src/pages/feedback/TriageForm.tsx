import { type KeyboardEvent, useState } from "react";
import type { TriageStatusFragment } from "#operations";
import { useKeys } from "../../components/keys";
import { Problem } from "../../components/states";
import { nameOf } from "../../text/names";
import { t } from "../../text/translate";
import { AssigneeInput } from "./AssigneeInput";
import { type Change, type Outcome, TRIAGE_STATES, useTriage } from "./triage";

/** What has been edited and not saved, and the version that was on the screen when that began. */
interface Draft {
  change: Change;
  triageVersion: number;
}

function Conflict({ rating }: { rating: TriageStatusFragment }) {
  return (
    <div role="alert" className="notice warning stack">
      <strong>
        {t("{name} changed this first, so nothing was saved.", {
          name: rating.triageHistory.at(-1)?.changedBy ?? "",
        })}
      </strong>
      <p className="prose">
        {[nameOf(rating.triageState), rating.assignee, rating.triageNotes].filter(Boolean).join(" · ")}
      </p>
      <p>{t("Your edits are still below. Save again to apply them.")}</p>
    </div>
  );
}

export function TriageForm({ rating }: { rating: TriageStatusFragment }) {
  const triage = useTriage();
  const [draft, setDraft] = useState<Draft>();
  const shown = {
    state: rating.triageState,
    notes: rating.triageNotes,
    assignee: rating.assignee,
    ...draft?.change,
  };
  const hasConflict = Boolean(triage.data?.conflicts.length);

  function edit(change: Change) {
    const next = { triageVersion: rating.triageVersion, ...draft, change: { ...draft?.change, ...change } };
    setDraft(next);
    return next;
  }

  function save(sent: Draft | undefined) {
    if (!sent || triage.isPending) return;

    /** What is left to save, after a conflict or more typing, goes on from the version that came back. */
    function onSuccess({ conflicts, versions: [triageVersion = 0] }: Outcome) {
      setDraft((current) => {
        if (current === sent && !conflicts.length) return undefined;
        return current && { ...current, triageVersion };
      });
    }
    const ratings = [{ id: rating.id, triageVersion: sent.triageVersion }];
    triage.mutate({ ratings, change: sent.change }, { onSuccess });
  }

  function saveOnControlEnter(event: KeyboardEvent) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save(draft);
  }

  const actionsByDigit: Record<string, () => void> = {};
  for (const [index, state] of TRIAGE_STATES.entries()) {
    actionsByDigit[index + 1] = () => save(edit({ state }));
  }
  useKeys(actionsByDigit);

  return (
    <form
      className="stack"
      onKeyDown={saveOnControlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        save(draft);
      }}
    >
      {hasConflict && <Conflict rating={rating} />}
      <fieldset className="segments" aria-label={t("State")}>
        {TRIAGE_STATES.map((state) => (
          <button
            key={state}
            type="button"
            aria-pressed={state === shown.state}
            onClick={() => edit({ state })}
          >
            {nameOf(state)}
          </button>
        ))}
      </fieldset>
      <label className="field" htmlFor="assignee">
        {t("Assignee")}
        <AssigneeInput
          id="assignee"
          value={shown.assignee ?? ""}
          onChange={(event) => edit({ assignee: event.target.value || null })}
        />
      </label>
      <label className="field">
        {t("Notes")}
        <textarea
          rows={3}
          value={shown.notes ?? ""}
          onChange={(event) => edit({ notes: event.target.value || null })}
        />
      </label>
      <Problem error={triage.error} />
      <div className="row">
        <button type="submit" className="primary" aria-disabled={!draft}>
          {t("Save")}
        </button>
        <span role="status" className="muted">
          {triage.isSuccess && !draft && t("Saved")}
          {draft && t("Not saved yet")}
        </span>
      </div>
    </form>
  );
}
