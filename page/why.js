// What `ktrace why` says of the chosen recipe, with links to what it waited for and to what made it run.
import { inflate } from "./data.js";
import { byId, element } from "./dom.js";
import { counted } from "./format.js";
import { link } from "./place.js";

const MOST_RECIPES = 5;

export class WhyPanel {
  /**
   * @param {Data} data
   * @param {import("./scope.js").Places} places
   */
  constructor(data, places) {
    this.data = data;
    this.places = places;
    /** @type {Promise<string> | undefined} user/render/html/page_explanations.h has the format. */
    this.lines = undefined;
    /** @type {number[]} */
    this.recipes = [];
  }

  /** @type {(label: string, recipes: Mention[]) => HTMLElement[]} */
  links(label, recipes) {
    const links = recipes.filter(([id]) => id >= 0).map(([id, name]) => link(this.places.recipe(id), name));
    const trail = links.flatMap((each, at) => (at > 0 ? [" \u2190 ", each] : [each]));
    return links.length > 0 ? [element("dt", {}, label), element("dd", {}, ...trail)] : [];
  }

  /** @type {(recipe: number, lines: string) => HTMLElement[]} */
  explain(recipe, lines) {
    const { name, dir } = this.data.recipes;
    const heading = element(
      "h3",
      {},
      name[recipe] + (dir[recipe] && dir[recipe] !== "." ? ` in ${dir[recipe]}` : ""),
    );
    const mark = `\n${recipe}\t`;
    const at = lines.indexOf(mark);
    const note = (/** @type {string} */ text) => element("p", { class: "note" }, text);
    if (at < 0)
      return [
        heading,
        note(
          "The page had room to explain only the costlier recipes. For this one, run ktrace why with its name.",
        ),
      ];
    /** @type {Explanation | null} */
    const explanation = JSON.parse(lines.slice(at + mark.length, lines.indexOf("\n", at + 1)));
    if (explanation === null) return [heading, note("This is the work that belongs to no recipe.")];
    const runs = explanation.runs.map((run) =>
      element(
        "dl",
        {},
        ...run.lines.flatMap(([label, text]) => [element("dt", {}, label), element("dd", {}, text)]),
        ...this.links("Waited for", run.after),
        ...this.links("Caused by", run.causes),
      ),
    );
    if (explanation.count === 1) return [heading, ...runs];
    const summary = element(
      "summary",
      {},
      `It ran ${counted(explanation.count, "time")}; the next ${runs.length - 1}`,
    );
    return [heading, runs[0], element("details", {}, summary, ...runs.slice(1))];
  }

  /** @param {number[]} recipes */
  async show(recipes) {
    this.recipes = recipes;
    if (recipes.length > 0) this.lines ??= inflate(this.data.packed.explanations);
    const lines = recipes.length > 0 ? await this.lines : "";
    if (this.recipes !== recipes) return;
    const more = recipes.length - MOST_RECIPES;
    byId("why").hidden = recipes.length === 0;
    byId("why").replaceChildren(
      ...recipes.slice(0, MOST_RECIPES).flatMap((recipe) => this.explain(recipe, lines ?? "")),
      more > 0 ? element("p", { class: "note" }, `The table of recipes has ${more} more of this name.`) : "",
    );
  }
}
