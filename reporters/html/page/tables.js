import { colourOf } from "page/colours.js";
import { ON_PATH, TABLES, TOTAL } from "page/columns.js";
import { button, byId, html, inputById, kernelButton, placeholder, swatch } from "page/dom.js";
import { count, shortName } from "page/format.js";
import { siteOf } from "page/frames.js";
import { labelledHistogram } from "page/histogram.js";
import { matcher } from "page/search.js";
import { inTabOrder, isSampled, sectionTable } from "page/sections.js";

/** @typedef {import("page/columns.js").Column} Column */
/** @typedef {import("page/columns.js").Table} Table */

const FIRST_ROWS = 50;
const MORE_ROWS = 200;
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

/** One process's tables, of which one is shown. */
export class Tables {
  /** @type {Table[]} */
  tables = [];
  /** @type {Table} */
  table = { ...TABLES[0], rows: [] };
  /** @type {Column | undefined} */
  sortedBy = TOTAL;
  descending = true;
  filter = inputById("filter");
  /** @type {Column} */
  nameColumn = {
    title: "Name",
    key: (row) => shortName(this.nameOf(row)),
    cell: (row) => this.nameCell(row),
  };

  /**
   * @param {(name: Name) => boolean} goToLongest
   * @param {((name: string) => void) | null} goToKernel
   */
  constructor(goToLongest, goToKernel) {
    this.goToKernel = goToKernel;
    this.goToLongest = goToLongest;
    this.filter.addEventListener("input", () => this.render());
  }

  /** @param {Process} process */
  show(process) {
    const summaries = TABLES.map((table) => ({ ...table, rows: process[table.key] ?? [] }));
    const sections = inTabOrder(process.sections).map(sectionTable);
    // The estimates come before the little that was traced.
    const all = isSampled(process)
      ? [
          ...sections.reverse(),
          ...summaries.map((table) => ({ ...table, title: `${table.title} in bursts` })),
        ]
      : [...summaries, ...sections];
    this.tables = all.filter(({ rows }) => rows.length > 0);
    const same = this.tables.find(
      ({ key }) => key === this.table.key && this.table.rows.length > 0,
    );
    if (same && this.table.columns === same.columns) this.table = same;
    else this.choose(same ?? this.tables[0] ?? { ...TABLES[0], rows: [] });
    this.render();
  }

  /** @param {string} key of a table that has rows */
  goTo(key) {
    this.filter.value = "";
    byId(`tab-${key}`).click();
    byId("tables").scrollIntoView();
  }

  /** @param {Table} table */
  choose(table) {
    this.table = table;
    this.nameColumn.title = table.nameTitle ?? "Name";
    this.sortedBy = table.columns.find((column) => column === TOTAL);
    this.descending = true;
  }

  /** @param {TableRow} row */
  nameOf(row) {
    const category = row.name === "[CUDA memset]" ? "memset" : this.table.category;
    return { category, text: row.name };
  }

  /**
   * A button that keeps the focus, though rendering replaces it.
   * @param {Record<string, string>} attributes with an id
   * @param {() => void} change
   * @param {(Node | string)[]} children
   */
  control(attributes, change, ...children) {
    const act = () => {
      change();
      this.render();
      byId(attributes.id).focus();
    };
    return button(attributes, act, ...children);
  }

  render() {
    const matches = matcher(this.filter.value);
    /** @param {Cell} cell */
    const cellMatches = ({ value }) => typeof value === "string" && matches(value);
    /** @param {Table} table */
    const rowsOf = ({ rows }) =>
      rows.filter((row) => matches(row.name) || row.cells?.some(cellMatches));
    const tabs = this.tables.map((table) =>
      this.control(
        { id: `tab-${table.key}`, "aria-pressed": String(table === this.table) },
        () => this.choose(table),
        `${table.title} `,
        html("small", {}, count(rowsOf(table).length)),
      ),
    );
    byId("tabs").replaceChildren(...tabs);
    const rows = this.sorted(rowsOf(this.table));
    if (rows.length === 0) {
      const why = tabs.length > 0 ? "No name in this table matches." : "Nothing was recorded.";
      byId("table").replaceChildren(placeholder(why));
      return;
    }
    const hasPath = rows[0].critical_path_ns !== undefined;
    const columns = [
      this.nameColumn,
      ...this.table.columns.filter((one) => hasPath || one !== ON_PATH),
    ];
    const head = html("tr", {}, ...columns.map((column, index) => this.heading(column, index)));
    const body = html("tbody");
    const total = this.table.rows.reduce((sum, row) => sum + (row.total_ns ?? 0), 0);
    /** @param {number} many */
    const addRows = (many) => {
      for (const row of rows.splice(0, many)) {
        body.append(html("tr", {}, ...columns.map(({ cell }) => html("td", {}, cell(row, total)))));
      }
      more.textContent = `Show more (${count(rows.length)} left)`;
      more.hidden = rows.length === 0;
    };
    const more = button({}, () => addRows(MORE_ROWS));
    addRows(FIRST_ROWS);
    byId("table").replaceChildren(html("table", {}, html("thead", {}, head), body), more);
    if (this.table.preface) byId("table").prepend(this.table.preface);
  }

  /** @param {TableRow[]} rows */
  sorted(rows) {
    const keyed = rows.map((row) => ({ row, key: this.sortedBy?.key?.(row) ?? 0 }));
    const sign = this.descending ? -1 : 1;
    keyed.sort(({ key: left }, { key: right }) =>
      typeof left === "number" && typeof right === "number"
        ? sign * (left - right)
        : sign * NATURAL_ORDER.compare(String(left), String(right)),
    );
    return keyed.map(({ row }) => row);
  }

  /**
   * @param {Column} column
   * @param {number} index
   */
  heading(column, index) {
    if (!column.key || this.table.keepsOrder) return html("th", {}, column.title);
    const sort = () => {
      this.descending = column === this.sortedBy ? !this.descending : column !== this.nameColumn;
      this.sortedBy = column;
    };
    const cell = html(
      "th",
      {},
      this.control({ id: `sort-${index}`, class: "plain" }, sort, column.title),
    );
    if (column === this.sortedBy)
      cell.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
    return cell;
  }

  /** @param {TableRow} row */
  nameCell(row) {
    const name = this.nameOf(row);
    if (row.code) return siteOf(row.code);
    if (row.cells && name.category !== "kernel") {
      return html("span", { style: `padding-left: ${Math.min(row.depth ?? 0, 40)}em` }, row.name);
    }
    const label = [swatch(colourOf(name)), html("span", { class: "code" }, shortName(name))];
    const { goToKernel } = this;
    if (row.cells && goToKernel)
      return button({ class: "plain", title: row.name }, () => goToKernel(row.name), ...label);
    if (!row.histogram) return html("span", { title: row.name }, ...label);
    const toggle = () => {
      const line = cell.closest("tr");
      const wasOpen = cell.getAttribute("aria-expanded") === "true";
      cell.setAttribute("aria-expanded", String(!wasOpen));
      if (wasOpen) line?.nextElementSibling?.remove();
      else line?.after(this.expansion(row));
    };
    const cell = button({ class: "plain", "aria-expanded": "false" }, toggle, ...label);
    return cell;
  }

  /** @param {TableRow} row */
  expansion(row) {
    const content = html("div", {}, html("p", { class: "code" }, row.name));
    if (row.histogram?.length) {
      const go = () => {
        if (!this.goToLongest(this.nameOf(row)))
          link.replaceWith("The timeline has none by itself.");
      };
      const link = button({}, go, "Show the longest in the timeline");
      content.append(labelledHistogram(row.histogram), this.table.offTimeline ? "" : link);
    }
    if (this.table.category === "kernel") {
      const { goToKernel } = this;
      const flags = "To look inside it, profile with --source-lines, --utilization or --roofline.";
      content.append(
        goToKernel ? kernelButton(() => goToKernel(row.name)) : html("small", {}, flags),
      );
    }
    const cell = html("td", { colspan: this.table.columns.length + 1 }, content);
    return html("tr", { class: "expanded" }, cell);
  }
}
