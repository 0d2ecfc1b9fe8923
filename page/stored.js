// The tables that the page holds row by row, with their links to recipes.
import { isFailure, storedCells } from "./data.js";
import { element } from "./dom.js";
import { human } from "./format.js";
import { opening, openingPackage } from "./scope.js";

/** @type {Record<string, string>} */
const HEADINGS = {
  chain_s: "waited",
  path_s: "on the path",
  exit_s: "exit",
  exit_code: "exit code",
  busy_cores: "busy cores",
};

// The rows of these are recipes.
const OF_RECIPES = ["chain", "idle", "critical"];

/**
 * Opens a package run: on its recipes, unless the page has only its totals.
 * @type {(data: Data, row: number) => Place}
 */
export function placeOfRun(data, row) {
  const [name, run] = ["name", "package_run"].map((key) => storedCells(data, "package", key)[row]);
  const whole =
    run === null ? data.packages.name.includes(String(name)) : data.packages.run.includes(String(run));
  return openingPackage(whole ? "recipe" : "package", {
    package: String(name),
    run: run === null ? undefined : String(run),
  });
}

/** @type {(data: Data, view: string, column: StoredColumn) => Column["link"]} */
function linkOf(data, view, { key, cells }) {
  /** @type {(other: string, row: number) => string | undefined} */
  const text = (other, row) => storedCells(data, view, other)[row]?.toString();
  /** @type {(row: number, more?: Place) => Place | undefined} */
  const recipe = (row, more) =>
    data.recipes.name.includes(String(cells[row]))
      ? opening("process", { recipe: String(cells[row]), ...more })
      : undefined;
  if (["writer", "costliest_reader", "first_recipe"].includes(key)) return (row) => recipe(row);
  if (key === "tool") return (row) => opening("recipe", { tool: text(key, row) });
  if (key !== "name") return undefined;
  if (view === "package") return (row) => placeOfRun(data, row);
  if (view === "trigger") return (row) => opening("recipe", { trigger: text(key, row) });
  if (!OF_RECIPES.includes(view)) return undefined;
  return (row) => {
    const run = data.packages.name.length > 1 ? text("package_run", row) : undefined;
    return recipe(row, { dir: text("dir", row), package: run && text("package", row), run });
  };
}

/** @type {(data: Data, view: string) => Sheet["failed"]} */
export function failedRows(data, view) {
  const [names, dirs, codes, signals] = ["name", "dir", "exit_code", "signal"].map((key) =>
    storedCells(data, view, key),
  );
  if (!OF_RECIPES.includes(view)) return (row) => Boolean(codes[row] || signals[row]);
  const { name, dir, ending } = data.recipes;
  const failed = new Set(name.flatMap((each, id) => (isFailure(ending[id]) ? `${dir[id]}\0${each}` : [])));
  return (row) => failed.has(`${dirs[row] ?? ""}\0${names[row]}`);
}

/**
 * Of a diff, the change that its table draws and is sorted by.
 * @param {StoredColumn[]} columns
 */
function mainChange(columns) {
  const changes = columns.filter((column) => column.signed && !column.hidden);
  return changes.find(({ unit }) => unit === "seconds") ?? changes.at(0);
}

/**
 * A bar to the right for a rise, and to the left for a fall.
 * @type {(column: StoredColumn) => Sheet["plot"]}
 */
function changePlot(column) {
  return {
    after: column.key,
    heading: "",
    draw(rows) {
      const most = rows.reduce((top, row) => Math.max(top, Math.abs(Number(column.cells[row]))), 1e-9);
      return (row) => {
        const width = (50 * Number(column.cells[row])) / most;
        const style = `margin-left:${50 + Math.min(width, 0)}%;width:${Math.abs(width)}%`;
        return element(
          "div",
          { class: "causes" },
          element("span", { class: width > 0 ? "failed" : "better", style }),
        );
      };
    },
  };
}

/** @type {(data: Data, view: string, place: Place) => Sheet} */
export function storedSheet(data, view, place) {
  const index = data.tables.view.indexOf(view);
  const [stored, total, size] = [
    data.tables.columns[index],
    data.tables.total[index],
    data.tables.size[index],
  ];
  const [names, runs] = ["name", "package_run"].map((key) => storedCells(data, view, key));
  const isChosen = (/** @type {number} */ row) =>
    view !== "package" ||
    ((place.package ?? names[row]) === names[row] && (place.run ?? runs[row]) === runs[row]);
  /** @type {(column: StoredColumn, cellOf: (key: string, row: number) => Value | undefined) => Column} */
  const columnOf = (column, cellOf) => ({
    ...column,
    heading: HEADINGS[column.key] ?? column.heading,
    value: (row) => cellOf(column.key, row) ?? null,
    estimated: (row) => (cellOf(`${column.key}_error`, row) ?? null) !== null,
  });
  const shown = stored.filter((column) => !column.hidden);
  const cells = Object.fromEntries(stored.map((column) => [column.key, column.cells]));
  const change = mainChange(stored);
  /** @param {number} row */
  const sizeOfChange = (row) => {
    const size = Math.abs(Number(change?.cells[row]));
    return cells.status?.[row] === "same" ? -1 / (1 + size) : size; // Noise comes after every real change.
  };
  const part = `The page holds the ${view === "package" ? "latest" : "first"} ${human(names.length, "count")} of ${human(size, "count")} rows, and the total is of all.`;
  return {
    view,
    rows: [...names.keys()].filter(isChosen),
    columns: shown.map((column) => ({
      ...columnOf(column, (key, row) => cells[key]?.[row]),
      link: linkOf(data, view, column),
      order: column === change ? sizeOfChange : undefined,
    })),
    sort: view === "package" ? "cpu_s" : (change?.key ?? ""),
    notes: [...data.tables.notes[index], ...(size > names.length ? [part] : [])],
    failed: failedRows(data, view),
    plot: change && changePlot(change),
    total(rows) {
      if (total === null) return undefined;
      if (rows.length === names.length) return shown.map((column) => columnOf(column, (key) => total[key]));
      const addsUp = shown.filter(
        ({ key, unit }) =>
          ["count", "seconds"].includes(unit) && !key.includes("_error") && (total[key] ?? null) !== null,
      );
      /** @param {string} key */
      const sum = (key) =>
        rows.some((row) => (cells[key]?.[row] ?? null) !== null)
          ? rows.reduce((all, row) => all + Number(cells[key][row]), 0)
          : null;
      return addsUp.map((column) => columnOf(column, sum));
    },
  };
}
