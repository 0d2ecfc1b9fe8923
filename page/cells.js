// One cell of a table.
import { element, offerCopy } from "./dom.js";
import { elide, human, humanSeconds } from "./format.js";
import { link } from "./place.js";

const COMMAND_WIDTH = 44;

/**
 * A command is folded to one short line, and unfolds whole.
 * @param {string} command
 */
function commandCell(command) {
  const line = command.replace(/\s+/g, " ");
  const details = element("details", {}, element("summary", {}, elide(line, COMMAND_WIDTH)));
  const unfold = () =>
    details.append(
      offerCopy(element("div", { class: "command" }, element("pre", { tabindex: "0" }, command))),
    );
  details.addEventListener("toggle", unfold, { once: true });
  return element("td", { class: "text folded" }, details);
}

/**
 * A time that is sampled and reads 0 was only not caught. It is within its error, and within the row's CPU time.
 * @type {(data: Data, column: Column, row: number) => string}
 */
export function figureText({ missed_s }, column, row) {
  const value = column.value(row);
  if (value === 0 && column.key in missed_s)
    return `<${humanSeconds(Math.min(missed_s[column.key], column.cpu?.(row) || Number.POSITIVE_INFINITY))}`;
  const mark = value !== null && column.estimated?.(row) ? "~" : "";
  return `${mark}${column.signed && Number(value) > 0 ? "+" : ""}${human(value, column.unit)}`;
}

/** @type {(data: Data, column: Column, row: number) => HTMLElement} */
export function cellOf(data, column, row) {
  const text = figureText(data, column, row);
  if (column.unit !== "text") return element("td", {}, text);
  if (column.value(row) === null) return element("td", { class: "text" }, text);
  if (column.key === "command") return commandCell(text);
  const place = column.link?.(row);
  // A name is never cut, since two may differ anywhere.
  return element("td", { class: text.length > 24 ? "text long" : "text" }, place ? link(place, text) : text);
}
