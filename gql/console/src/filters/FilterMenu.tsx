import { useState } from "react";
import { type FilterMenu as Menu, MenuDocument } from "#operations";
import { useAnswer } from "../api";
import { Popover } from "../components/Popover";
import { Loaded } from "../components/states";
import { nameOf } from "../text/names";
import { t } from "../text/translate";
import { useAddress } from "./address";
import type { Filter } from "./filters";

const LONG_MENU = 10;

interface Choice {
  value: string;
  title: string;
}

function Choices({ filter, choices }: { filter: Filter; choices: Choice[] }) {
  const [params, change] = useAddress();
  const [typed, setTyped] = useState("");
  const chosen = params.getAll(filter.field);
  const shown = choices.filter(({ title }) => title.toLowerCase().includes(typed.trim().toLowerCase()));

  function toggle(value: string) {
    if (chosen.includes(value)) return change({ [filter.field]: chosen.filter((other) => other !== value) });
    change({ [filter.field]: filter.takesMany ? [...chosen, value] : value });
  }

  return (
    <>
      {choices.length >= LONG_MENU && (
        <input
          aria-label={t("Find a value")}
          placeholder={t("Find a value")}
          onChange={(event) => setTyped(event.target.value)}
        />
      )}
      {shown.map(({ value, title }) => (
        <label key={value} className="choice">
          <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
          <span className="clipped">{title}</span>
        </label>
      ))}
      {!shown.length && <p className="muted">{t("No values")}</p>}
    </>
  );
}

function RecordedChoices({ filter, menu, label }: { filter: Filter; menu: Menu; label?: string }) {
  const answer = useAnswer(MenuDocument, { menu, label });
  const prefix = label ? `${label}=` : "";
  return (
    <Loaded answer={answer}>
      {({ filterValues }) => (
        <Choices
          filter={filter}
          choices={filterValues.map(({ value }) => ({ value: prefix + value, title: value }))}
        />
      )}
    </Loaded>
  );
}

function LabelChoices({ filter }: { filter: Filter }) {
  const answer = useAnswer(MenuDocument, { menu: "LABEL_NAMES" });
  const [openName, setOpenName] = useState<string>();
  return (
    <Loaded answer={answer}>
      {({ filterValues }) => (
        <>
          {filterValues.map(({ value: name }) => (
            <div key={name}>
              <button
                type="button"
                aria-expanded={name === openName}
                onClick={() => setOpenName(name === openName ? undefined : name)}
              >
                {name}
              </button>
              {name === openName && <RecordedChoices filter={filter} menu="LABEL_VALUES" label={name} />}
            </div>
          ))}
          {!filterValues.length && <p className="muted">{t("No values")}</p>}
        </>
      )}
    </Loaded>
  );
}

interface ValuesProps {
  filter: Filter;
  onApply: (value: string | null) => void;
}

function TypedValue({ filter, onApply, type }: ValuesProps & { type: string }) {
  const [params] = useAddress();
  return (
    <form className="stack" action={(form) => onApply(String(form.get("value")).trim() || null)}>
      <label className="field">
        {t(filter.title)}
        <input name="value" type={type} min={0} step="any" defaultValue={params.get(filter.field) ?? ""} />
      </label>
      <button type="submit">{t("Apply")}</button>
    </form>
  );
}

function Values({ filter, onApply }: ValuesProps) {
  const { source } = filter;
  if (Array.isArray(source)) {
    return <Choices filter={filter} choices={source.map((value) => ({ value, title: nameOf(value) }))} />;
  }
  if (source === "number" || source === "text") {
    return <TypedValue filter={filter} type={source} onApply={onApply} />;
  }
  if (source === "LABEL_NAMES") return <LabelChoices filter={filter} />;
  return <RecordedChoices filter={filter} menu={source} />;
}

/** An enum's value has a name. Any other is shown as it is. */
function titleOf(value: string, { source }: Filter) {
  if (!Array.isArray(source)) return value;
  const named = source.find((candidate) => candidate === value);
  return named ? nameOf(named) : value;
}

export function FilterMenu({ filter }: { filter: Filter }) {
  const [params, change] = useAddress();
  const { field, title } = filter;
  const chosen = params.getAll(field).map((value) => titleOf(value, filter));

  function showValues(close: () => void) {
    function apply(value: string | null) {
      change({ [field]: value });
      close();
    }
    return (
      <>
        <Values filter={filter} onApply={apply} />
        {chosen.length > 0 && (
          <button type="button" className="muted" onClick={() => apply(null)}>
            {t("Clear")}
          </button>
        )}
      </>
    );
  }

  const label = (
    <span className="clipped">{chosen.length ? `${t(title)}: ${chosen.join(", ")}` : t(title)}</span>
  );
  return (
    <Popover label={label} className={chosen.length ? "pill chosen" : "pill"}>
      {showValues}
    </Popover>
  );
}
