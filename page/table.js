// Shows a sheet, sorted and searched as the address says. Only the rows on show are in the document.
import { cellOf, figureText } from "./cells.js";
import { byId, element, paragraphs } from "./dom.js";
import { counted, human } from "./format.js";
import { here, remember } from "./place.js";

/**
 * A column is left out if all its cells read so.
 * @type {Record<string, Value>}
 */
const USUAL = {
  package: "(none)",
  dir: ".",
  estimated: false,
  partial: false,
  ending: "exited 0",
  trigger: "(missing)",
  guessed_recipes: 0,
};

/**
 * At first amounts fall and the rest rise.
 * @param {Column} column
 */
const firstOrder = ({ key, unit }) => (["text", "id", "moment"].includes(unit) ? key : `-${key}`);

export class TableView {
  /**
   * @param {Data} data
   * @param {string} prefix Of the ids of its elements.
   * @param {number} firstRows
   */
  constructor(data, prefix, firstRows) {
    this.data = data;
    this.part = (/** @type {string} */ name) => byId(prefix + name);
    this.firstRows = firstRows;
    this.limit = firstRows;
    /** @type {Sheet} */
    this.sheet = { view: "", rows: [], columns: [], sort: "", notes: [] };
    this.sort = "";
    /** @type {number[]} */
    this.order = [];
    /** @type {string[]} What a search looks in, made at the first. */
    this.haystack = [];
    this.search = /** @type {HTMLInputElement} */ (this.part("search"));
    this.search.addEventListener("input", () => this.change("search", this.search.value));
    this.part("more").addEventListener("click", () => {
      const firstNew = this.limit;
      this.limit = Math.max(2 * this.limit, 100);
      this.change("rows", String(this.limit));
      // The button may have gone, and the keyboard should go on from where the reader was.
      const row = /** @type {HTMLTableElement} */ (this.part("table")).tBodies[0].rows[firstNew];
      row.tabIndex = -1;
      row.focus({ preventScroll: true });
    });
  }

  /** @type {(key: string, value: string) => void} */
  change(key, value) {
    remember({
      [`${key}.${this.sheet.view}`]: value || undefined,
      at: this.part("table").closest("section")?.id,
    });
    this.draw();
  }

  /**
   * @param {Sheet} sheet
   * @param {string} asked The key of --sort, if that was for this table.
   */
  show(sheet, asked = "") {
    const stored = (/** @type {string} */ key) => here()[`${key}.${sheet.view}`];
    /** @param {Column} column */
    const tells = ({ key, value }) =>
      key === "name" ||
      key === asked ||
      sheet.rows.some((row) => value(row) !== null && value(row) !== USUAL[key]);
    const columns = sheet.columns.filter(tells);
    const named = (/** @type {string | undefined} */ key) => columns.find((column) => column.key === key);
    const first = named(asked) ?? named(sheet.sort);
    this.sheet = { ...sheet, columns };
    this.haystack = [];
    this.limit = Number(stored("rows")) > 0 ? Number(stored("rows")) : this.firstRows;
    this.search.value = stored("search") ?? "";
    this.sortBy(
      named(stored("sort")?.replace(/^-/, "")) ? String(stored("sort")) : first ? firstOrder(first) : "",
    );
    this.part("legend").replaceChildren(...paragraphs(sheet.notes), this.glossary());
    this.draw();
  }

  /** @param {Column} column */
  meaningOf({ key }) {
    const plain = key.slice(key.indexOf(".") + 1);
    return this.data.meanings[`${this.sheet.view}.${plain}`] ?? this.data.meanings[plain];
  }

  glossary() {
    const terms = this.sheet.columns
      .filter((column) => this.meaningOf(column) && !/^(old|new)\./.test(column.key))
      .flatMap((column) => [element("dt", {}, column.heading), element("dd", {}, this.meaningOf(column))]);
    if (terms.length === 0 || this.sheet.rows.length === 0) return "";
    const marks =
      "A dash means not measured, or does not apply. < marks a time that sampling did not catch, and gives its bound at 95% confidence.";
    // The words in these tables' cells mean little without it.
    const open = ["chain", "critical"].includes(this.sheet.view) ? "" : null;
    return element(
      "details",
      { open },
      element("summary", {}, "What the columns mean"),
      element("dl", {}, ...terms),
      element("p", {}, marks),
    );
  }

  /**
   * What was not measured comes last either way.
   * @param {string} sort A key, with a "-" before it for a falling order.
   */
  sortBy(sort) {
    this.sort = sort;
    this.order = [...this.sheet.rows];
    const column = this.sheet.columns.find(({ key }) => key === sort.replace(/^-/, ""));
    if (column === undefined) return;
    /** @type {Value[]} */
    const values = [];
    for (const row of this.order) values[row] = (column.order ?? column.value)(row);
    const sign = sort.startsWith("-") ? -1 : 1;
    this.order.sort((left, right) => {
      const a = values[left];
      const b = values[right];
      return a === b ? 0 : a === null ? 1 : b === null ? -1 : a < b ? -sign : sign;
    });
  }

  matches() {
    const words = this.search.value.toLowerCase().split(/\s/).filter(Boolean);
    if (words.length === 0) return this.order;
    if (this.haystack.length === 0) {
      const labels = this.sheet.columns.filter((column) => column.unit === "text" || column.unit === "id");
      for (const row of this.sheet.rows)
        this.haystack[row] = labels
          .map((column) => column.value(row))
          .join("\n")
          .toLowerCase();
    }
    return this.order.filter((row) => words.every((word) => this.haystack[row].includes(word)));
  }

  /** @param {Column} column */
  header(column) {
    const { key, heading, unit } = column;
    const button = element(
      "button",
      { type: "button", "data-key": key, title: this.meaningOf(column) ?? null },
      heading,
    );
    const order = this.sort === key ? "ascending" : this.sort === `-${key}` ? "descending" : null;
    button.addEventListener("click", () => {
      this.sortBy(order === null ? firstOrder(column) : order === "ascending" ? `-${key}` : key);
      this.change("sort", this.sort);
      /** @type {HTMLElement | null} */ (this.part("table").querySelector("th[aria-sort] button"))?.focus();
    });
    return element(
      "th",
      { scope: "col", class: unit === "text" ? "text" : null, "aria-sort": order },
      button,
    );
  }

  draw() {
    const { columns, rows, plot, failed, total } = this.sheet;
    const matches = this.matches();
    const shown = matches.slice(0, this.limit);
    const plotAt = columns.findIndex((column) => column.key === plot?.after) + 1;
    /** @type {(cells: HTMLElement[], picture: () => HTMLElement, kind?: string | null) => HTMLElement} */
    const line = (cells, picture, kind = null) => {
      if (plotAt > 0) cells.splice(plotAt, 0, picture());
      return element("tr", { class: kind }, ...cells);
    };
    const pictureOf = plot?.draw(shown);
    const head = line(
      columns.map((column) => this.header(column)),
      () => element("th", { class: "text picture", scope: "col" }, plot?.heading ?? ""),
    );
    const body = element("tbody", {});
    for (const row of shown) {
      const cells = columns.map((column) => cellOf(this.data, column, row));
      body.append(
        line(cells, () => element("td", {}, pictureOf?.(row) ?? ""), failed?.(row) ? "failed" : null),
      );
    }
    const sums = matches.length > 1 ? total?.(matches) : undefined;
    /** @type {(column: Column, at: number) => HTMLElement} */
    const sumCell = ({ key }, at) => {
      const sum = sums?.find((column) => column.key === key);
      if (at === 0) return element("td", { class: "text" }, "Total");
      return element("td", {}, sum && sum.value(0) !== null ? figureText(this.data, sum, 0) : "");
    };
    const foot = sums
      ? element(
          "tfoot",
          {},
          line(columns.map(sumCell), () => element("td", {})),
        )
      : "";
    this.part("table").replaceChildren(rows.length > 0 ? element("thead", {}, head) : "", body, foot);
    const among = matches.length < rows.length ? ` that match, among ${human(rows.length, "count")}` : "";
    this.part("count").textContent =
      rows.length > 0 ? `${human(shown.length, "count")} of ${counted(matches.length, "row")}${among}` : "";
    this.part("more").hidden = shown.length === matches.length;
  }
}
