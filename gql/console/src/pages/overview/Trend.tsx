import { formatChange, formatCount, formatDifference } from "../../text/format";
import { t } from "../../text/translate";

const NOTABLE_GROWTH = 0.15;
const NOTABLE_POINTS = 5;

/** From ten times as much, a factor reads better than a percentage. */
function changeOfAmount(now: number, before: number) {
  const factor = now / before;
  const growth = factor - 1;
  const text = factor >= 10 ? `×${formatCount(Math.round(factor))}` : formatChange(growth);
  return { text, isLarge: Math.abs(growth) >= NOTABLE_GROWTH };
}

function changeOfShare(now: number, before: number) {
  const points = (now - before) * 100;
  const text = t("{points} pts", { points: formatDifference(points) });
  return { text, isLarge: Math.abs(points) >= NOTABLE_POINTS };
}

interface Props {
  now: number | null;
  before: number | null;
  /** A share moves by percentage points. */
  isShare?: boolean;
  /** Whether more is neither good nor bad. Otherwise more is worse. */
  isNeutral?: boolean;
}

/** The change against the period before. Only a large one has a colour. */
export function Trend({ now, before, isShare, isNeutral }: Props) {
  if (now === null || before === null) return <span className="trend" />; // keeps a column in line
  if (!isShare && before === 0) return <span className="trend">{now > 0 && t("new")}</span>;

  const { text, isLarge } = isShare ? changeOfShare(now, before) : changeOfAmount(now, before);
  const tone = now > before ? "bad" : "good";
  const hasColour = isLarge && !isNeutral;
  return (
    <span className={`trend ${hasColour ? tone : ""}`} title={t("Against the period before")}>
      {text}
    </span>
  );
}
