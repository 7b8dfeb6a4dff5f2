const PAGE_ROWS = 50;
const PRINTED_ROWS = 2000;

function searchable(row, ...texts) {
  return { ...row, text: texts.flat().join("\n").toLowerCase() };
}

// A table that searches and sorts all its rows, and builds only one page of them.
class Table {
  constructor(section, rows, columns, defaultSort) {
    Object.assign(this, { section, rows, columns, defaultSort });
    const key = (name) => `${section.id}.${name}`;
    this.keys = { search: key("search"), sort: key("sort"), page: key("page") };
    section.append($("#table").content.cloneNode(true));
    section.hidden = rows.length === 0;
    this.search = $("input", section);
    this.search.oninput = () => this.change({ [this.keys.search]: this.search.value }, this.search);
    this.heads = columns.map((column) =>
      element("th", {}, element("button", { onclick: () => this.sortBy(column) }, column.title)),
    );
    $("thead tr", section).append(...this.heads);
  }

  // Any change of the rows or their order leads back to the first page.
  change(values, typedInto) {
    view.change({ [this.keys.page]: "", ...values }, typedInto);
  }

  // In the URL, an order is a column's name, with "-" before it if it descends.
  get order() {
    const parse = (sort) => ({
      column: this.columns.find(({ name }) => name === sort.replace(/^-/, "")),
      descends: sort.startsWith("-"),
    });
    return [view.get(this.keys.sort), this.defaultSort].map(parse).find(({ column }) => column);
  }

  sortBy(column) {
    const descends = column === this.order.column ? !this.order.descends : column.isNumeric;
    this.change({ [this.keys.sort]: (descends ? "-" : "") + column.name });
  }

  searched() {
    const words = view.get(this.keys.search).toLowerCase().split(/\s+/);
    return this.rows.filter((row) => words.every((word) => row.text.includes(word)));
  }

  paint(rows = this.searched(), ifEmpty = "Nothing matches.") {
    const { column, descends } = this.order;
    const compare = (a, b) => ((a > b) - (a < b)) * (descends ? -1 : 1);
    const sorted = rows.toSorted((a, b) => compare(column.key(a), column.key(b)));
    const [first, end] = this.paintPager(rows.length, ifEmpty);
    const cells = (row) => this.columns.map(({ name, cell }) => element("td", { className: name }, ...cell(row)));
    refill($("tbody", this.section), sorted.slice(first, end).map((row) => element("tr", {}, ...cells(row))));
    this.heads.forEach((head, index) => {
      head.ariaSort = this.columns[index] !== column ? null : descends ? "descending" : "ascending";
    });
    this.search.value = view.get(this.keys.search);
  }

  // Gives the range of rows to show.
  paintPager(total, ifEmpty) {
    const size = view.isPrinting ? PRINTED_ROWS : PAGE_ROWS;
    const lastPage = Math.max(1, Math.ceil(total / size));
    const wanted = view.isPrinting ? 1 : parseInt(view.get(this.keys.page)) || 1;
    const page = Math.max(1, Math.min(wanted, lastPage));
    const [first, end] = [(page - 1) * size, Math.min(page * size, total)];
    const range = `${number(first + 1)}–${number(end)} of ${number(total)}`;
    $(".pager output", this.section).value = total ? range : ifEmpty;
    const isCut = view.isPrinting && end < total;
    $(".cut", this.section).textContent = isCut
      ? `Only the first ${number(end)} of ${number(total)} rows are printed. Filter the table to print the others.`
      : "";
    for (const button of this.section.querySelectorAll(".pager button")) {
      const target = page + Number(button.value);
      const exists = 1 <= target && target <= lastPage;
      button.hidden = lastPage === 1;
      // A button that is truly disabled would lose the focus.
      button.ariaDisabled = !exists;
      button.onclick = () => exists && this.turnTo(target);
    }
    return [first, end];
  }

  turnTo(page) {
    this.change({ [this.keys.page]: page > 1 && page });
    this.section.scrollIntoView();
  }
}
