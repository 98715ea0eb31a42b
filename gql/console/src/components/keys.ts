import { useEffect, useEffectEvent } from "react";

const TAKES_TEXT = "textarea, input:not([type=checkbox], [type=radio])";

/** Runs the action of a key, unless the person is typing or a menu is open. */
export function useKeys(actions: Record<string, () => void>) {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if ((event.target as Element).matches(TAKES_TEXT) || document.querySelector(":popover-open")) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}

/** Moves the focus to the next or previous row of the page's list. An open panel follows it. */
export function moveToRow(step: 1 | -1) {
  const links = [...document.querySelectorAll<HTMLElement>(".list .row-link")];
  const open = links.findIndex((link) => link.closest("tr")?.ariaCurrent === "true");
  const focused = links.findIndex((link) => link.closest("tr")?.matches(":focus-within"));
  const current = focused >= 0 ? focused : open; // with neither it is -1, just above the first row
  const next = links[current + step];
  next?.focus();
  if (open >= 0) next?.click();
}
