// Where the reader is: a table, and how far they have drilled down. The address holds it, so Back works.
import { LEVELS } from "./data.js";

/** @type {Scope} */
export const EVERYTHING = { package: -1, recipe: -1, compile: -1, tool: -1 };

/** @param {Place} place */
export function addressOf(place) {
  const parts = LEVELS.filter((level) => place[level] >= 0).map((level) => `&${level}=${place[level]}`);
  return `#view=${place.view}${parts.join("")}`;
}

/** @type {(data: Data, views: string[]) => Place} */
export function currentPlace(data, views) {
  const words = new URLSearchParams(location.hash.slice(1));
  const view = [words.get("view") ?? "", data.view].find((name) => views.includes(name)) ?? "recipe";
  const place = { ...EVERYTHING, view };
  for (const level of LEVELS) {
    const id = Number(words.get(level) ?? -1);
    if (data[`${level}s`].name[id] !== undefined) place[level] = id;
  }
  return place;
}

/**
 * What opening a recipe shows: its compiles or, if it has none, its processes.
 * @type {(data: Data) => (recipe: number) => Place}
 */
export function recipeOpener({ processes, spans, recipes, packages }) {
  const compiling = new Uint8Array(recipes.name.length);
  for (let process = 0; process < processes.span.length; process++) {
    if (processes.compile[process] >= 0) compiling[spans.recipe[processes.span[process]]] = 1;
  }
  return (recipe) => ({
    ...EVERYTHING,
    view: compiling[recipe] ? "compile" : "process",
    package: packages.name.length > 1 ? recipes.package[recipe] : -1,
    recipe,
  });
}
