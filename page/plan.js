// The curves of `ktrace plan`: wall time and memory against the number of jobs.
import { storedCells } from "./data.js";
import { byId, paragraphs } from "./dom.js";
import { human } from "./format.js";
import { plot } from "./plot.js";

const MOST_LABELS = 5;

/** @param {Data} data */
export function showPlan(data) {
  const [names, best, fits] = ["name", "best", "fits"].map((key) => storedCells(data, "plan", key));
  byId("plan").hidden = names.length < 2 || data.recipes.name.length < 2;
  if (byId("plan").hidden) return;
  byId("plan-notes").replaceChildren(...paragraphs(data.tables.notes[data.tables.view.indexOf("plan")]));
  const last = names.length - 1;
  const ticks = names.map((name, row) => ({ x: row / last, text: String(name) }));
  for (const [key, unit] of /** @type {const} */ ([
    ["wall_s", "seconds"],
    ["peak_memory_bytes", "bytes"],
  ])) {
    const values = storedCells(data, "plan", key);
    const points = ticks.map(({ x, text }, row) => ({
      x,
      y: Number(values[row]),
      kind: best[row] ? "chosen" : fits[row] === false ? "failed" : "",
      title: `${text}: ${human(values[row], unit)}${best[row] ? ", the best" : fits[row] === false ? ", does not fit in memory" : ""}`,
      labelled:
        names.length <= MOST_LABELS ||
        row % 2 === best.indexOf(true) % 2 ||
        (!best.includes(true) && row % 2 === 0),
    }));
    byId(`plan-${key}`).replaceChildren(
      values.includes(null) ? "Not measured." : plot(points, { height: 170, unit, joined: true, ticks }),
    );
  }
}
