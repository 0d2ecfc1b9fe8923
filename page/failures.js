// Adds links to what failed to the top of the page.
import { isFailure, storedCells } from "./data.js";
import { byId, element } from "./dom.js";
import { counted } from "./format.js";
import { link } from "./place.js";
import { opening } from "./scope.js";
import { failedRows, placeOfRun } from "./stored.js";

const MOST_LINKS = 5;

/**
 * Whether each span is of a recipe that failed by itself. A builder fails only because one of its recipes did.
 * @param {Data} data
 */
export function failedSpans({ spans, recipes }) {
  return spans.recipe.map((recipe, span) => !spans.holds[span] && isFailure(recipes.ending[recipe]));
}

/** @type {<Id>(count: string, ids: Id[], linkOf: (id: Id) => HTMLElement, all: Place) => void} */
function addFailures(count, ids, linkOf, all) {
  if (ids.length === 0) return;
  const links = ids.slice(0, MOST_LINKS).map(linkOf);
  if (ids.length > links.length) links.push(link(all, `and ${ids.length - links.length} more`));
  const list = links.flatMap((each, at) => [at > 0 ? ", " : " ", each]);
  // Without a failure of the whole, the build went on: make lets a recipe fail if it starts with "-".
  byId("failure").classList.toggle("mild", byId("failure").hidden);
  byId("failure").append(element("p", {}, element("b", {}, `${count} failed:`), ...list));
  byId("failure").hidden = false;
}

/** @type {(data: Data, places: import("./scope.js").Places) => void} */
export function showFailures(data, places) {
  const names = storedCells(data, "package", "name");
  if (names.some((name) => name !== "(none)")) {
    const failed = failedRows(data, "package");
    const runs = [...names.keys()].filter((row) => failed?.(row)).reverse();
    const all = { ...opening("package", {}), "sort.package": "-exit_code" };
    /** @param {Value} name */
    const linkOf = (name) => {
      const own = runs.filter((row) => names[row] === name);
      return link(
        placeOfRun(data, own[0]),
        own.length > 1 ? `${name} (the last of ${own.length})` : String(name),
      );
    };
    return addFailures(
      counted(runs.length, "package run"),
      [...new Set(runs.map((row) => names[row]))],
      linkOf,
      all,
    );
  }
  const failed = failedSpans(data);
  const recipes = [...new Set(data.spans.recipe.filter((_, span) => failed[span]))];
  const all = { ...opening("recipe", {}), "sort.recipe": "ending" };
  addFailures(
    counted(recipes.length, "recipe"),
    recipes,
    (id) => link(places.recipe(id), data.recipes.name[id]),
    all,
  );
}
