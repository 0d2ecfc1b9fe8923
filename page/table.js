// Shows a sheet, sorted and searched. Only the rows on show are in the document.
import { CAUSES } from "./data.js";
import { byId, element } from "./dom.js";
import { elide, human } from "./format.js";
import { addressOf } from "./place.js";

const NAME_WIDTH = 48;

export class TableView {
  /** @param {number} firstRows */
  constructor(firstRows) {
    this.firstRows = firstRows;
    this.limit = firstRows;
    /** @type {Sheet} */
    this.sheet = { size: 0, columns: [], sort: "", legend: "" };
    this.sort = { key: "", falling: false };
    /** @type {number[]} */
    this.order = [];
    /** @type {string[]} What a search looks in, made at the first. */
    this.haystack = [];
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.search.addEventListener("input", () => this.draw());
    byId("more").addEventListener("click", () => {
      this.limit = Math.max(2 * this.limit, 100);
      this.draw();
    });
  }

  /** @type {(sheet: Sheet, key: string) => void} */
  show(sheet, key) {
    this.sheet = sheet;
    this.haystack = [];
    this.limit = this.firstRows;
    this.search.value = "";
    this.sort.key = "";
    byId("legend").textContent = sheet.legend;
    this.sortBy(
      sheet.columns.find((each) => each.key === key) ?? sheet.columns.find((each) => each.key === sheet.sort),
    );
  }

  /**
   * At first amounts fall and the rest rise. What was not measured comes last either way.
   * @param {Column | undefined} column
   */
  sortBy(column) {
    this.order = Array.from({ length: this.sheet.size }, (_, row) => row);
    if (column !== undefined) {
      const again = this.sort.key === column.key;
      this.sort = {
        key: column.key,
        falling: again ? !this.sort.falling : !["text", "id", "moment"].includes(column.unit),
      };
      const values = this.order.map(column.value);
      const sign = this.sort.falling ? -1 : 1;
      this.order.sort((left, right) => {
        const a = values[left];
        const b = values[right];
        return a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign;
      });
    }
    this.draw();
  }

  matches() {
    const words = this.search.value.toLowerCase().split(" ").filter(Boolean);
    if (words.length === 0) return this.order;
    if (this.haystack.length === 0) {
      const labels = this.sheet.columns.filter((column) => column.unit === "text" || column.unit === "id");
      this.haystack = Array.from({ length: this.sheet.size }, (_, row) =>
        labels
          .map((column) => column.value(row))
          .join("\n")
          .toLowerCase(),
      );
    }
    return this.order.filter((row) => words.every((word) => this.haystack[row].includes(word)));
  }

  /** @param {Column} column */
  header(column) {
    const button = element(
      "button",
      { type: "button", "data-key": column.key, title: column.key },
      column.heading,
    );
    button.addEventListener("click", () => {
      this.sortBy(column);
      /** @type {HTMLElement | null} */ (document.querySelector("th[aria-sort] button"))?.focus();
    });
    const order = this.sort.key !== column.key ? null : this.sort.falling ? "descending" : "ascending";
    return element(
      "th",
      { scope: "col", class: column.unit === "text" ? "text" : null, "aria-sort": order },
      button,
    );
  }

  /** @type {(column: Column, row: number) => boolean} */
  isEstimate(column, row) {
    const error = this.sheet.columns.find((each) => each.key === `${column.key}_error`);
    return error !== undefined && error.value(row) !== null;
  }

  /** @type {(column: Column, row: number) => HTMLElement} */
  cell(column, row) {
    const text = human(column.value(row), column.unit);
    if (column.unit !== "text") return element("td", {}, this.isEstimate(column, row) ? `~${text}` : text);
    const short = elide(text, NAME_WIDTH);
    const place = column.key === "name" ? this.sheet.opens?.(row) : undefined;
    const content = place ? element("a", { href: addressOf(place) }, short) : short;
    const cell = element("td", { class: "text", title: short === text ? null : text }, content);
    if (place || short === text) return cell;
    cell.tabIndex = 0;
    cell.addEventListener("focus", () => cell.replaceChildren(text));
    cell.addEventListener("blur", () => cell.replaceChildren(short));
    return cell;
  }

  draw() {
    const { columns, size } = this.sheet;
    const matches = this.matches();
    const shown = matches.slice(0, this.limit);
    const causes = columns.filter((column) => CAUSES.some((cause) => column.key === `${cause}_s`));
    const kernel =
      causes.length === CAUSES.length ? columns.findIndex((column) => column.key === "kernel_s") : -1;
    const most =
      kernel < 0 ? 0 : shown.reduce((top, row) => Math.max(top, Number(columns[kernel].value(row))), 1e-9);
    /** @type {(cells: HTMLElement[], plot: () => HTMLElement) => HTMLElement} */
    const line = (cells, plot) => {
      if (kernel >= 0) cells.splice(kernel + 1, 0, plot());
      return element("tr", {}, ...cells);
    };
    /** @param {number} row */
    const plotOf = (row) => {
      const parts = causes.map((cause) =>
        element("span", { class: cause.key, style: `width:${(100 * Number(cause.value(row))) / most}%` }),
      );
      return element("td", {}, element("div", { class: "causes" }, ...parts));
    };
    const head = line(
      columns.map((column) => this.header(column)),
      () => element("th", { class: "text plot", scope: "col" }, "causes"),
    );
    const body = element("tbody", {});
    for (const row of shown)
      body.append(
        line(
          columns.map((column) => this.cell(column, row)),
          () => plotOf(row),
        ),
      );
    byId("table").replaceChildren(element("thead", {}, head), body);
    const among = matches.length < size ? ` that match, among ${human(size, "count")}` : "";
    byId("count").textContent =
      `${human(shown.length, "count")} of ${human(matches.length, "count")} rows${among}`;
    byId("more").hidden = shown.length === matches.length;
  }
}
