// The choice of tables, and the trail of what they are narrowed to.
import { byId } from "./dom.js";
import { human } from "./format.js";
import { link } from "./place.js";
import { chosenRecipes, LEVELS, opening, openingPackage, without } from "./scope.js";
import { storedSheet } from "./stored.js";
import { summedSheet } from "./sums.js";

/** @type {Record<string, string>} */
const TITLES = {
  diff: "Changes",
  package: "Package runs",
  recipe: "Recipes",
  compile: "Compiles",
  process: "Processes",
  tool: "Tools",
  critical: "Critical path",
  chain: "Waited for",
  idle: "Idle cores",
  trigger: "Triggers",
  file: "Files",
  tree: "Source tree",
  mapping: "Mappings",
  syscall: "System calls",
  dir: "Searched directories",
  path: "Searched paths",
  plan: "Jobs",
};

/**
 * Going to one of these tables ends a choice at those levels, which would show only a part of each row.
 * @type {Record<string, Level[]>}
 */
const FINER_LEVELS = {
  package: ["trigger", "recipe", "compile", "tool"],
  recipe: ["compile", "tool"],
  compile: ["compile", "tool"],
  process: [],
  tool: ["tool"],
};

/** @type {(data: Data, view: string) => boolean} */
const isStored = ({ tables }, view) => tables.view.includes(view);

/** @param {Data} data */
function viewsOf(data) {
  const hasPackages = data.view === "package" || data.packages.name.some((name) => name !== "(none)");
  const isSummed = (/** @type {string} */ view) =>
    view in FINER_LEVELS &&
    (view !== "package" || hasPackages) &&
    (data.wall > 0 || data.tables.view.length === 0);
  return Object.keys(TITLES).filter((view) => isStored(data, view) || isSummed(view));
}

/** @type {(data: Data, place: Place) => string} */
export function viewAt(data, place) {
  const views = viewsOf(data);
  return [place.view ?? "", data.view].find((view) => views.includes(view)) ?? views[0];
}

/**
 * Says what is wrong with the choice, or how it bears on the table.
 * @type {(data: Data, view: string, place: Place, limits: Limit[]) => string}
 */
function scopeNote(data, view, place, limits) {
  if (isStored(data, view) && view === "package") return "";
  const missing = limits.find((limit) => !limit.chosen.includes(1))?.level;
  if (missing)
    return `This page has no processes of the ${missing} ${place[missing]}${missing === "recipe" && place.dir ? ` in ${place.dir}` : ""}.`;
  if (isStored(data, view))
    return limits.length > 0 ? "This table is of everything, whatever is chosen." : "";
  const namesakes = chosenRecipes(limits).length;
  if (namesakes > 1 && view !== "recipe")
    return `${human(namesakes, "count")} recipes have this name, and the table holds them all. Recipes has a row for each.`;
  const part = limits.find((limit) => FINER_LEVELS[view].includes(limit.level))?.level;
  return part && part !== view ? `Each row counts only its work in the ${part} ${place[part]}.` : "";
}

/** @type {(data: Data, place: Place, limits: Limit[], places: import("./scope.js").Places) => Sheet} */
export function sheetAt(data, place, limits, places) {
  const view = viewAt(data, place);
  const sheet = isStored(data, view)
    ? storedSheet(data, view, place)
    : summedSheet(data, /** @type {import("./sums.js").Summed} */ (view), limits, places);
  const unexplained = sheet.rows.length === 0 && sheet.notes.length === 0;
  return unexplained ? { ...sheet, notes: ["This table has no rows."] } : sheet;
}

/** @type {(data: Data, place: Place, limits: Limit[]) => void} */
export function showTabs(data, place, limits) {
  const current = viewAt(data, place);
  const tab = (/** @type {string} */ view) => {
    const allRuns = view === "package" ? { run: undefined } : {};
    const anchor = link(
      { view, ...without(FINER_LEVELS[view] ?? []), ...allRuns, at: "tables" },
      TITLES[view],
    );
    if (view === current) anchor.setAttribute("aria-current", "page");
    anchor.classList.toggle("empty", data.tables.size[data.tables.view.indexOf(view)] === 0);
    return anchor;
  };
  byId("views").replaceChildren(...viewsOf(data).map(tab));
  byId("views").hidden = current === "diff";
  byId("scope").textContent = scopeNote(data, current, place, limits);

  /** @type {Record<Level, string>} */
  const below = {
    package: "recipe",
    trigger: "recipe",
    recipe: "process",
    compile: "process",
    tool: "process",
  };
  const crumb = (/** @type {Level} */ level) => {
    const dir = level === "recipe" && place.dir && place.dir !== "." ? ` in ${place.dir}` : "";
    const finer = without(LEVELS.slice(LEVELS.indexOf(level) + 1));
    const narrowed = { ...finer, view: below[level], at: "tables" };
    if (level !== "package" || place.run === undefined)
      return [link(narrowed, `${level} ${place[level]}${dir}`)];
    const allRuns = openingPackage("package", { package: place.package });
    return [link(allRuns, `package ${place.package}`), link(narrowed, `run ${place.run}`)];
  };
  const top = viewsOf(data).includes("package") ? "package" : "recipe";
  const everything = (place.package === undefined ? opening : openingPackage)(top, {});
  const crumbs = limits.flatMap((limit) => crumb(limit.level));
  byId("trail").replaceChildren(
    ...(crumbs.length > 0
      ? [link({ ...everything, [`search.${top}`]: place[`search.${top}`] }, "Everything"), ...crumbs]
      : []),
  );
}
