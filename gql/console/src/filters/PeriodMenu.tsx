import { CalendarIcon } from "@primer/octicons-react";
import { useState } from "react";
import { Popover } from "../components/Popover";
import { formatTime, MINUTE_MS } from "../text/format";
import { t } from "../text/translate";
import { type Changes, useAddress } from "./address";
import {
  instants,
  type Period,
  PRESETS,
  type Preset,
  readCustomPeriod,
  readPeriod,
  readPreset,
  TIME_ZONE,
} from "./period";

/** As an input of the type datetime-local takes it. */
function localTime(time: Date) {
  const onTheLocalClock = new Date(time.getTime() - time.getTimezoneOffset() * MINUTE_MS);
  return onTheLocalClock.toISOString().slice(0, "2026-01-31T09:15".length);
}

function CustomPeriod({ initial, onChoose }: { initial: Period; onChoose: (period: Period) => void }) {
  const [from, setFrom] = useState(localTime(initial.from));
  const [to, setTo] = useState(localTime(initial.to));
  const period = { from: new Date(from), to: new Date(to) };
  const isReversed = period.from >= period.to;
  return (
    <form className="stack" action={() => onChoose(period)}>
      <label className="field">
        {t("From")}
        <input
          type="datetime-local"
          required
          value={from}
          onChange={(event) => setFrom(event.target.value)}
        />
      </label>
      <label className="field">
        {t("Until")}
        <input type="datetime-local" required value={to} onChange={(event) => setTo(event.target.value)} />
      </label>
      <span className="muted">{isReversed ? t("The end must come after the start.") : TIME_ZONE}</span>
      <button type="submit" disabled={isReversed}>
        {t("Apply")}
      </button>
    </form>
  );
}

function titleOf(choice: Preset | "all") {
  return t(choice === "all" ? "All time" : PRESETS[choice].title);
}

export function PeriodMenu({ defaultPeriod }: { defaultPeriod: Preset | "all" }) {
  const [params, change] = useAddress();
  const custom = readCustomPeriod(params);
  const current = readPreset(params, defaultPeriod);
  const choices = Object.keys(PRESETS) as (Preset | "all")[];
  if (defaultPeriod === "all") choices.push("all");

  function showChoices(close: () => void) {
    function choose(changes: Changes) {
      change({ period: null, from: null, to: null, ...changes });
      close();
    }
    return (
      <>
        {choices.map((choice) => (
          <button
            key={choice}
            type="button"
            aria-pressed={!custom && choice === current}
            onClick={() => choose(choice === defaultPeriod ? {} : { period: choice })}
          >
            {titleOf(choice)}
          </button>
        ))}
        <hr />
        <CustomPeriod initial={readPeriod(params, "7d")} onChoose={(period) => choose(instants(period))} />
      </>
    );
  }

  const label = (
    <>
      <CalendarIcon />
      {custom ? `${formatTime(custom.from)} – ${formatTime(custom.to)}` : titleOf(current)}
    </>
  );
  return <Popover label={label}>{showChoices}</Popover>;
}
