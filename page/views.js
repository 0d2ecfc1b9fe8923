// What each table holds.
import { Groups, ownerAt } from "./data.js";
import { human } from "./format.js";
import { EVERYTHING } from "./place.js";

/** @type {Record<string, string>} */
export const TITLES = {
  package: "Packages",
  recipe: "Recipes",
  compile: "Compiles",
  process: "Processes",
  tool: "Tools",
  chain: "Chain",
  idle: "Idle cores",
  syscall: "System calls",
  dir: "Directories",
  path: "Paths",
  critical: "Critical path",
  mapping: "Mappings",
  file: "Files",
  trigger: "Triggers",
  tree: "Source tree",
};

// The page adds these up from its processes. It has the others only as stored tables.
const SUMMED = ["recipe", "compile", "process", "tool"];

/**
 * A column is left out if all its cells read so.
 * @type {Record<string, Value>}
 */
const USUAL = { package: "(none)", dir: ".", estimated: false };

/** @param {Data} data */
export function viewsOf({ tables, packages }) {
  return Object.keys(TITLES).filter((view) =>
    view === "package"
      ? packages.name.some((name) => name !== USUAL.package)
      : view === "idle" || SUMMED.includes(view) || tables.size[tables.view.indexOf(view)] > 0,
  );
}

/** @type {(groups: Groups, metric: Metric) => Column} */
function metricColumn(groups, { key, heading, unit }) {
  const values = groups.metric(key);
  const scale = unit === "seconds" ? 1e-6 : 1;
  /** @type {(value: number) => Value} */
  const cell = (value) => (unit === "id" ? value !== 0 : value * scale);
  return { key, heading, unit, value: (row) => (Number.isNaN(values[row]) ? null : cell(values[row])) };
}

/**
 * The columns before the metrics, and those after.
 * @type {(data: Data, level: Level | "process", groups: Groups) => Column[][]}
 */
function labelColumns(data, level, { ids, firsts }) {
  const { packages, recipes, compiles, tools, processes, spans } = data;
  /** @type {(key: string, values: Value[], idOf?: (row: number) => number, unit?: Unit) => Column} */
  const label = (key, values, idOf = (row) => ids[row], unit = "text") => ({
    key,
    heading: key === "name" ? level : key,
    unit,
    value: (row) => (values[idOf(row)] === "" ? null : values[idOf(row)]),
  });
  /** @type {(above: Level | "span") => (row: number) => number} */
  const owner = (above) => {
    const of = ownerAt(data, above);
    return (row) => of(firsts[row]);
  };
  const recipe = label("recipe", recipes.name, owner("recipe"));
  const context = [label("dir", recipes.dir, owner("recipe"))];
  if (packages.name.length > 1) context.push(label("package", packages.name, owner("package")));
  if (level === "tool") return [[label("name", tools.name)], []];
  if (level === "package") {
    const more = [
      label("host", packages.host),
      label("start", packages.began),
      label("exit", packages.ending),
    ];
    return [[label("name", packages.name)], more];
  }
  if (level === "recipe") {
    const guessed = { ...label("named_by", []), heading: "name is" };
    guessed.value = (row) => (spans.guessed[owner("span")(row)] ? "inferred" : null);
    return [[label("name", recipes.name), ...context], [guessed]];
  }
  if (level === "compile") {
    return [
      [label("name", compiles.name), label("kind", compiles.kind)],
      [label("compiler", compiles.compiler), recipe, ...context],
    ];
  }
  const name = [label("name", tools.name, owner("tool")), label("pid", processes.pid, undefined, "id")];
  return [
    [...name, label("command", data.commands)],
    [label("exit", processes.ending), recipe, ...context],
  ];
}

/** @type {(data: Data, place: Place, openRecipe: (recipe: number) => Place) => Sheet} */
function sumsSheet(data, place, openRecipe) {
  const level = /** @type {Level | "process"} */ (place.view);
  const groups = new Groups(data, level, place);
  const [before, after] = labelColumns(data, level, groups);
  const cut = level === "process" && data.command_width !== null;
  /** @type {Record<string, Sheet["opens"]>} */
  const openers = {
    package: (row) => ({ ...EVERYTHING, view: "recipe", package: groups.ids[row] }),
    recipe: (row) => openRecipe(groups.ids[row]),
    compile: (row) => ({
      ...openRecipe(ownerAt(data, "recipe")(groups.firsts[row])),
      view: "process",
      compile: groups.ids[row],
    }),
    tool: (row) => ({ ...place, view: "process", tool: groups.ids[row] }),
  };
  const timed = groups.metric("kernel_s").some((time) => time >= 0);
  // The ticks' estimate gives way to what was timed.
  const metrics = data.metrics.filter((metric) => metric.key !== "system_s" || !timed);
  return {
    size: groups.ids.length,
    columns: [...before, ...metrics.map((metric) => metricColumn(groups, metric)), ...after],
    sort: timed ? "kernel_s" : "system_s",
    legend: cut
      ? `Commands are cut to ${data.command_width} characters; ktrace report --by process --format json has them whole.`
      : "",
    opens: openers[level],
  };
}

/** @type {(data: Data, index: number) => Sheet} */
function storedSheet({ tables }, index) {
  const { key, heading, unit } = tables.columns[index];
  const cells = tables.cells[index];
  const size = cells.name?.length ?? 0;
  const rest =
    tables.size[index] > size
      ? ` The page holds the first ${human(size, "count")} of ${human(tables.size[index], "count")} rows.`
      : "";
  return {
    size,
    columns: key.map((each, at) => ({
      key: each,
      heading: heading[at],
      unit: unit[at],
      value: (row) => cells[each][row],
    })),
    sort: "",
    legend: tables.legend[index] + rest,
  };
}

/** @type {(data: Data, place: Place, openRecipe: (recipe: number) => Place) => Sheet} */
export function sheetOf(data, place, openRecipe) {
  const index = data.tables.view.indexOf(place.view);
  const sheet = index < 0 ? sumsSheet(data, place, openRecipe) : storedSheet(data, index);
  /** @param {Column} column */
  const says = (column) => {
    for (let row = 0; row < sheet.size; row++) {
      const value = column.value(row);
      if (value !== null && value !== USUAL[column.key]) return true;
    }
    return column.key === "name";
  };
  return { ...sheet, columns: sheet.columns.filter(says) };
}
