// The tables that the page adds up from its processes, and so can narrow to what is chosen.
import { CAUSES, Groups, isFailure, ownerAt } from "./data.js";
import { element } from "./dom.js";
import { counted } from "./format.js";
import { openingPackage } from "./scope.js";

/** @typedef {import("./scope.js").Places} Places */
/** @typedef {Exclude<Level, "trigger"> | "process"} Summed */

/** @type {(groups: Groups, metrics: Metric[]) => Column[]} */
function metricColumns(groups, metrics) {
  const cpuOf = groups.metric("cpu_s");
  const cpu = (/** @type {number} */ row) => cpuOf(row) * 1e-6;
  return metrics.map(({ key, heading, unit }) => {
    const [figureOf, errorOf] = [groups.metric(key), groups.metric(`${key}_error`)];
    const scale = unit === "seconds" ? 1e-6 : 1;
    /** @type {(figure: number) => Value} */
    const cell = (figure) => (Number.isNaN(figure) ? null : unit === "id" ? figure !== 0 : figure * scale);
    /** @type {(row: number) => Value} */
    const value = (row) => cell(figureOf(row));
    return { key, heading, unit, value, cpu, estimated: (row) => !Number.isNaN(errorOf(row)) };
  });
}

/**
 * How each row ended. A compile ends as its first process does, which may run several programs.
 * @type {(data: Data, level: Summed, groups: Groups) => string[]}
 */
function endingsOf({ packages, recipes, processes }, level, { ids, firsts, rowOf }) {
  if (level === "tool") return ids.map(() => "");
  const own = { package: packages, recipe: recipes, process: processes, compile: undefined }[level];
  if (own) return ids.map((id) => own.ending[id]);
  const endings = ids.map(() => "");
  for (const [process, row] of rowOf.entries()) {
    if (row >= 0 && processes.pid[process] === processes.pid[firsts[row]])
      endings[row] = processes.ending[process];
  }
  return endings;
}

/**
 * The columns before the metrics, and those after. The first is the name.
 * @type {(data: Data, level: Summed, groups: Groups, places: Places) => Column[][]}
 */
function labelColumns(data, level, { ids, firsts }, places) {
  const { packages, recipes, compiles, tools, triggers, processes, spans } = data;
  /** @type {(key: string, values: Value[], idOf?: (row: number) => number, unit?: Unit) => Column} */
  const label = (key, values, idOf = (row) => ids[row], unit = "text") => ({
    key,
    heading: key === "name" ? level : key,
    unit,
    value: (row) => values[idOf(row)] || null,
  });
  /** @type {(above: Level | "span") => (row: number) => number} */
  const owner = (above) => {
    const of = ownerAt(data, above);
    return (row) => of(firsts[row]);
  };
  const recipeOf = owner("recipe");
  /** @type {Column} */
  const recipe = { ...label("recipe", recipes.name, recipeOf), link: (row) => places.recipe(recipeOf(row)) };
  const dir = label("dir", recipes.dir, recipeOf);
  const context = packages.name.length > 1 ? [label("package", packages.name, owner("package"))] : [];
  /** @type {(column: Column, link: Column["link"]) => Column} */
  const linked = (column, link) => ({ ...column, link });
  if (level === "tool") {
    const open = (/** @type {number} */ row) => ({
      view: "process",
      tool: tools.name[ids[row]],
      "search.process": undefined,
      at: "tables",
    });
    return [[linked(label("name", tools.name), open)], []];
  }
  if (level === "package") {
    const open = (/** @type {number} */ row) => openingPackage("recipe", places.namesOfPackage(ids[row]));
    return [
      [linked(label("name", packages.name), open)],
      [label("host", packages.host), label("start", packages.began)],
    ];
  }
  if (level === "recipe") {
    const guessed = { ...label("named_by", []), heading: "name is" };
    const spanOf = owner("span");
    guessed.value = (row) => (spans.guessed[spanOf(row)] ? "inferred" : null);
    return [
      [{ ...recipe, key: "name" }, dir, ...context],
      [label("trigger", triggers.name, owner("trigger")), guessed],
    ];
  }
  if (level === "compile") {
    const name = linked(label("name", compiles.name), (row) => places.compile(recipeOf(row), ids[row]));
    return [
      [name, label("kind", compiles.kind)],
      [label("compiler", compiles.compiler), recipe, dir, ...context],
    ];
  }
  const name = label("name", tools.name, owner("tool"));
  return [
    [name, label("pid", processes.pid, undefined, "id"), label("command", data.commands)],
    [recipe, dir, ...context],
  ];
}

/**
 * A bar of the causes of kernel time.
 * @type {(groups: Groups) => Sheet["plot"]}
 */
function causesPlot(groups) {
  const kernel = groups.metric("kernel_s");
  return {
    after: "kernel_s",
    heading: "causes",
    draw(rows) {
      const most = rows.reduce((top, row) => Math.max(top, kernel(row) || 0), 1e-9);
      /** @type {(cause: string, row: number) => HTMLElement} */
      const part = (cause, row) =>
        element("span", {
          class: `${cause}_s`,
          style: `width:${(100 * (groups.metric(`${cause}_s`)(row) || 0)) / most}%`,
        });
      return (row) => element("div", { class: "causes" }, ...CAUSES.map((cause) => part(cause, row)));
    },
  };
}

/** @type {(data: Data, level: Summed, limits: Limit[], places: Places) => Sheet} */
export function summedSheet(data, level, limits, places) {
  const groups = new Groups(data, ownerAt(data, level), limits);
  const [[name, ...before], after] = labelColumns(data, level, groups, places);
  const endings = endingsOf(data, level, groups);
  /** @type {Column} */
  const ending = {
    key: "ending",
    heading: "ended",
    unit: "text",
    value: (row) => endings[row] || null,
    order: (row) => (endings[row] === "" ? null : `${Number(!isFailure(endings[row]))} ${endings[row]}`),
  };
  const rows = groups.ids.map((_, row) => row);
  const kernel = groups.metric("kernel_s");
  const timed = rows.some((row) => kernel(row) >= 0);
  // The ticks' estimate gives way to what was timed.
  const metrics = data.metrics.filter(({ key }) => key !== "system_s" || !timed || key === data.sort);
  const width = level === "process" ? data.command_width : null;
  return {
    view: level,
    rows,
    columns: [name, ending, ...before, ...metricColumns(groups, metrics), ...after],
    sort: timed ? "kernel_s" : "cpu_s",
    notes:
      width === null
        ? []
        : [
            `Commands are cut to ${counted(width, "character")}, to keep the page small; ktrace report --by process --format json has them whole.`,
          ],
    // Scripts run many processes that are meant to fail.
    failed: (row) => level !== "process" && isFailure(endings[row]),
    plot: timed ? causesPlot(groups) : undefined,
    total(chosen) {
      const counts = new Uint8Array(groups.ids.length);
      for (const row of chosen) counts[row] = 1;
      const all = new Groups(data, (process) => (counts[groups.rowOf[process]] ? 0 : -1));
      return metricColumns(
        all,
        metrics.filter(({ key }) => key !== "wall_s"),
      );
    },
  };
}
