// Joins the parts of the page.
import { Chart } from "./chart.js";
import { CostMap } from "./cost_map.js";
import { unpack, unpackCommands } from "./data.js";
import { byId, keepOptionsWhole, offerCopy } from "./dom.js";
import { showFailures } from "./failures.js";
import { RunHistory } from "./history.js";
import { go, here, link, watchAddress } from "./place.js";
import { showPlan } from "./plan.js";
import { chosenRecipes, limitsOf, Places } from "./scope.js";
import { TableView } from "./table.js";
import { sheetAt, showTabs, viewAt } from "./tabs.js";
import { offerThemes } from "./theme.js";
import { Timeline } from "./timeline.js";
import { WhyPanel } from "./why.js";

const FIRST_ROWS = 20;
const FIRST_PACKAGES = 10;

const shownSections = () => [
  .../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main > section:not([hidden])")),
];

/**
 * Scrolls to the section that the address names. After a link, no further than it must, so that the reader keeps
 * their bearings; and the keyboard goes on from there if the link has gone.
 * @type {(place: Place, byLink: boolean) => void}
 */
function reveal(place, byLink) {
  const id = place.at ?? (Object.keys(place).length > 0 ? "tables" : "");
  const section = shownSections().find((each) => each.id === id);
  if (section === undefined) return;
  const { top } = section.getBoundingClientRect();
  const lowest = byLink ? Math.max(innerHeight - 520, 0) : 0;
  if (top < 0 || top > lowest) scrollBy(0, top < 0 ? top : top - lowest);
  if (!byLink || section.contains(document.activeElement)) return;
  section.tabIndex = -1;
  /** @type {HTMLElement} */ (section.querySelector("#trail:empty ~ #views [aria-current]") ?? section).focus(
    { preventScroll: true },
  );
}

/** @param {Error} error */
function showTrouble(error) {
  const cause = error instanceof ReferenceError ? "it needs a browser of 2024 or later" : error.message;
  byId("trouble").textContent = `The rest of this page cannot be shown: ${cause}.`;
  byId("trouble").hidden = false;
  byId("trouble").classList.add("certain");
  byId("trouble").scrollIntoView();
  throw error;
}

/** @param {Data} data */
async function start(data) {
  const places = new Places(data);
  const table = new TableView(data, "", data.top ?? FIRST_ROWS);
  const timeline = new Timeline(data, (recipe) => go(places.recipe(recipe)));
  const chart = new Chart(data, (recipe, compile) => go(places.compile(recipe, compile)));
  const why = new WhyPanel(data, places);
  const costMap = new CostMap(data, places);
  const runs = new RunHistory(data);
  const packageTable = new TableView(data, "history-", FIRST_PACKAGES);
  const packageSheet = runs.sheet();
  /** @type {Promise<void> | undefined} */
  let commands;
  const unpackForView = async () => {
    if (viewAt(data, here()) !== "process") return;
    commands ??= unpackCommands(data);
    await commands;
  };
  const show = async () => {
    const place = here();
    const limits = limitsOf(data, place);
    const sheet = sheetAt(data, place, limits, places);
    const byEnding =
      /^(exit_code|signal)$/.test(data.sort) && sheet.columns.some(({ key }) => key === "ending");
    showTabs(data, place, limits);
    table.show(sheet, viewAt(data, place) !== data.view ? "" : byEnding ? "ending" : data.sort);
    packageTable.show(packageSheet);
    runs.show(place);
    timeline.show(place, limits);
    chart.show(limits);
    costMap.show(place);
    await why.show(chosenRecipes(limits));
  };
  const redraw = () => {
    timeline.draw();
    chart.draw();
  };
  await unpackForView();
  let moves = 0;
  watchAddress(async (byLink) => {
    const move = ++moves;
    await unpackForView().then(show).catch(showTrouble);
    if (!byLink || move !== moves) return; // The reader may have gone on meanwhile.
    timeline.panToOpened();
    reveal(here(), true);
  });
  addEventListener("resize", redraw);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    table.search.focus();
  });
  offerThemes(redraw);
  for (const box of document.querySelectorAll(".command")) offerCopy(box);
  for (const prose of document.querySelectorAll("header :is(h1, p, summary)")) keepOptionsWhole(prose);
  showFailures(data, places);
  showPlan(data);
  byId("history").hidden = packageSheet.rows.length === 0;
  byId("when").hidden = data.spans.start.length === 0;
  byId("trouble").hidden = true;
  document.body.dataset.ready = "";
  await show();
  const sections = shownSections();
  if (sections.length > 1)
    byId("sections").append(...sections.map(({ id, dataset }) => link({ at: id }, dataset.title ?? id)));
  reveal(here(), false);
  document.body.dataset.ready = String(Math.round(performance.now()));
}

unpack(document.getElementById("data")?.textContent ?? "")
  .then(start)
  .catch(showTrouble);
