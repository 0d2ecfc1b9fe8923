// Joins the parts of the page.
import { Chart } from "./chart.js";
import { LEVELS, unpack } from "./data.js";
import { byId, element } from "./dom.js";
import { elide } from "./format.js";
import { addressOf, currentPlace, EVERYTHING, recipeOpener } from "./place.js";
import { TableView } from "./table.js";
import { Timeline } from "./timeline.js";
import { sheetOf, TITLES, viewsOf } from "./views.js";

const FIRST_ROWS = 20;

/** @type {(data: Data, place: Place, openRecipe: (recipe: number) => Place) => void} */
function showLinks(data, place, openRecipe) {
  // Only sums of processes can be narrowed.
  const within = (/** @type {string} */ view) => ({
    ...(data.tables.view.includes(view) ? EVERYTHING : place),
    view,
  });
  const tab = (/** @type {string} */ view) =>
    element(
      "a",
      { href: addressOf(within(view)), "aria-current": view === place.view ? "page" : null },
      TITLES[view],
    );
  byId("views").replaceChildren(...viewsOf(data).map(tab));
  /** @type {Record<Level, () => Place>} */
  const back = {
    package: () => ({ ...EVERYTHING, view: "recipe", package: place.package }),
    recipe: () => openRecipe(place.recipe),
    compile: () => ({ ...place, view: "process", tool: -1 }),
    tool: () => ({ ...place, view: "process" }),
  };
  const crumb = (/** @type {Level} */ level) =>
    element(
      "a",
      { href: addressOf(back[level]()) },
      `${level} ${elide(data[`${level}s`].name[place[level]], 60)}`,
    );
  const top = { ...EVERYTHING, view: data.packages.name.length > 1 ? "package" : "recipe" };
  byId("trail").replaceChildren(
    element("a", { href: addressOf(top) }, "Everything"),
    ...LEVELS.filter((level) => place[level] >= 0).map(crumb),
  );
}

/** @param {() => void} redraw */
function offerThemes(redraw) {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const settings = document.documentElement.dataset;
  dark.addEventListener("change", redraw);
  byId("theme").addEventListener("click", () => {
    settings.theme = (settings.theme ?? (dark.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
    redraw();
  });
}

/** @param {Data} data */
function start(data) {
  const openRecipe = recipeOpener(data);
  const go = (/** @type {Place} */ place) => location.assign(addressOf(place));
  const table = new TableView(data.top ?? FIRST_ROWS);
  const timeline = new Timeline(data, (recipe) => go(openRecipe(recipe)));
  const chart = new Chart(data, (recipe, compile) => go({ ...openRecipe(recipe), view: "process", compile }));
  const show = () => {
    const place = currentPlace(data, viewsOf(data));
    showLinks(data, place, openRecipe);
    table.show(sheetOf(data, place, openRecipe), place.view === data.view ? data.sort : "");
    timeline.place = place;
    timeline.draw();
    chart.show(place);
  };
  const redraw = () => {
    timeline.draw();
    chart.draw();
  };
  addEventListener("hashchange", () => {
    show();
    byId("table").focus({ preventScroll: true });
    byId("trail").scrollIntoView({ block: "nearest" });
    byId("table").querySelector("tbody tr")?.scrollIntoView({ block: "nearest" });
  });
  addEventListener("resize", redraw);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === table.search) return;
    event.preventDefault();
    table.search.focus();
  });
  offerThemes(redraw);
  document.body.dataset.ready = "";
  show();
  document.body.dataset.ready = String(Math.round(performance.now()));
}

unpack(byId("data").textContent ?? "")
  .then(start)
  .catch((error) => {
    byId("trouble").textContent =
      `The rest of this page needs a browser of 2024 or later, and the whole file: ${error}`;
    byId("trouble").hidden = false;
    throw error;
  });
