"use strict";

const SEVERITIES = ["error", "warning", "note", "undecided"];
const PAGE_ROWS = 50;
const MOST_BARS = 100;

const $ = (selector, root = document) => root.querySelector(selector);
const number = (value) => value.toLocaleString("en");
const bytes = (size) => (size < 1024 ? `${size} B` : `${number(+(size / 1024).toFixed(2))} KiB`);

// Strings become text nodes. Nothing in this script parses markup.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// A long path should break after a slash, not inside a name.
function breakable(path) {
  return path.split(/(?<=\/)/).flatMap((part) => [part, element("wbr")]);
}

function segment(tone, fraction) {
  const node = element("i", { className: tone });
  node.style.width = `${100 * fraction}%`;
  return node;
}

// A table that filters and sorts all its rows, and builds only one page of them.
class Table {
  constructor(section, rows, columns, sortedBy, accepts = () => true) {
    Object.assign(this, { section, rows, columns, accepts });
    this.search = $("input", section);
    this.search.oninput = () => this.filter();
    for (const column of columns) {
      const onclick = () => this.sort(column);
      column.head = element("th", {}, element("button", { onclick }, column.title));
      $("thead tr", section).append(column.head);
    }
    this.sort(columns[sortedBy]);
  }

  sort(column) {
    this.direction = this.column === column ? -this.direction : (column.direction ?? 1);
    this.column = column;
    for (const { head } of this.columns) head.removeAttribute("aria-sort");
    column.head.setAttribute("aria-sort", this.direction > 0 ? "ascending" : "descending");
    const keyed = this.rows.map((row) => [column.key(row), row]);
    keyed.sort(([a], [b]) => this.direction * ((a > b) - (a < b)));
    this.sorted = keyed.map(([, row]) => row);
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const matches = (row) => words.every((word) => row.text.includes(word));
    this.matching = this.sorted.filter((row) => this.accepts(row) && matches(row));
    this.show(0);
  }

  show(first) {
    const total = this.matching.length;
    const end = Math.min(first + PAGE_ROWS, total);
    const cells = (row) => this.columns.map((column) => element("td", {}, ...column.cell(row)));
    const page = this.matching.slice(first, end).map((row) => element("tr", {}, ...cells(row)));
    $("tbody", this.section).replaceChildren(...page);
    $(".rows", this.section).scrollTop = 0;
    const turn = (label, ariaLabel, to, disabled) =>
      element("button", { ariaLabel, disabled, onclick: () => this.show(to) }, label);
    $(".pager", this.section).replaceChildren(
      total ? `${number(first + 1)}–${number(end)} of ${number(total)}` : "None",
      turn("‹", "Previous page", first - PAGE_ROWS, first === 0),
      turn("›", "Next page", end, end === total),
    );
  }
}

function searchable(row, ...texts) {
  return { ...row, text: texts.join("\n").toLowerCase() };
}

const report = JSON.parse($("#data").textContent);
const findings = report.findings.map(([severity, rule, path, name, message, help, places], order) => {
  const folder = path.slice(0, path.lastIndexOf("/") + 1) || "./";
  const row = { severity, rule, folder, name, message, help: report.helps[help], places, order };
  return searchable(row, severity, rule, name, message, places[0][0]);
});
const kernels = report.kernels.map(([name, place, variant, args, local], order) =>
  searchable({ name, place, variant, args, local, order }, name, place, variant, args.join(", ")),
);

function showHeader() {
  document.title = `kernvet: ${report.title}`;
  $("#title").textContent = report.title;
  $("#summary").textContent = report.summary;
  $("#unchecked").append(...report.unchecked.map((line) => element("p", { className: "faint" }, line)));
  const total = (count, label, className = "") =>
    element("div", { className }, element("b", {}, number(count)), label);
  for (const severity of SEVERITIES) {
    const count = findings.filter((finding) => finding.severity === severity).length;
    const label = severity === "undecided" || count === 1 ? severity : `${severity}s`;
    if (count || severity === "error") $("#totals").append(total(count, label, count ? severity : "good"));
    if (count) $("#severity").add(new Option(severity, severity));
  }
  $("#totals").append(total(kernels.length, "kernels"), total(report.files, "files"));
}

function source([place, line, before, token, after], index, severity) {
  const label = index > 0 && element("p", { className: "help" }, `See ${place}`);
  if (token === undefined) return [label];
  const mark = element("mark", { className: index ? "" : severity }, token);
  return [label, element("pre", {}, element("span", {}, `${line}`), before.trimStart(), mark, after)];
}

const FINDING_COLUMNS = [
  {
    title: "Severity",
    key: (row) => SEVERITIES.indexOf(row.severity),
    cell: (row) => [element("span", { className: `severity ${row.severity}` }, row.severity)],
  },
  { title: "Rule", key: (row) => row.rule, cell: (row) => [row.rule] },
  {
    title: "Place",
    key: (row) => row.order,
    cell: (row) => [...breakable(row.places[0][0]), element("p", { className: "faint" }, row.name)],
  },
  {
    title: "Finding",
    key: (row) => row.message,
    cell: (row) => [
      row.message,
      ...row.places.flatMap((place, index) => source(place, index, row.severity)),
      row.help && element("p", { className: "help" }, row.help),
    ],
  },
];

// One bar for each value of a field, split by severity. A click chooses that value.
function showChart(chart, field, choose) {
  const groups = new Map();
  for (const { severity, [field]: label } of findings) {
    if (!groups.has(label)) groups.set(label, { label, total: 0 });
    const group = groups.get(label);
    group.total += 1;
    group[severity] = (group[severity] ?? 0) + 1;
  }
  const largest = [...groups.values()].sort((a, b) => b.total - a.total);
  for (const { label, total, ...counts } of largest.slice(0, MOST_BARS)) {
    const parts = SEVERITIES.map((tone) => counts[tone] && segment(tone, counts[tone] / largest[0].total));
    chart.append(
      element(
        "button",
        { title: label, value: label, onclick: () => choose(label) },
        element("span", { className: "label" }, label),
        element("span", { className: "bar" }, ...parts),
        element("span", { className: "count" }, number(total)),
      ),
    );
  }
  const rest = largest.length - MOST_BARS;
  if (rest > 0) chart.append(element("p", { className: "faint" }, `and ${number(rest)} more`));
}

function showFindings() {
  const choices = { severity: $("#severity"), rule: $("#rule"), folder: $("#folder") };
  const fields = Object.keys(choices);
  const accepts = (row) => fields.every((field) => ["", row[field]].includes(choices[field].value));
  const table = new Table($("#findings"), findings, FINDING_COLUMNS, 0, accepts);

  function refresh() {
    choices.folder.hidden = !choices.folder.value;
    choices.folder.textContent = `${choices.folder.value} ×`;
    for (const field of ["rule", "folder"]) {
      for (const bar of $(`#by-${field}`).children) bar.ariaPressed = bar.value === choices[field].value;
    }
    table.filter();
  }

  const toggle = (field) => (value) => {
    choices[field].value = choices[field].value === value ? "" : value;
    refresh();
  };
  for (const rule of [...new Set(findings.map((finding) => finding.rule))].sort()) {
    choices.rule.add(new Option(rule, rule));
  }
  choices.severity.onchange = choices.rule.onchange = refresh;
  choices.folder.onclick = () => toggle("folder")("");
  showChart($("#by-rule"), "rule", toggle("rule"));
  showChart($("#by-folder"), "folder", toggle("folder"));
  $("#charts").hidden = $("#findings").hidden = findings.length === 0;
}

// All bars share one scale, on which each profile's limit is a tick.
function localMemory({ local }, scale) {
  if (local === null) return [element("span", { className: "faint" }, "unknown")];
  const exceeded = report.limits.filter(([, limit]) => local > limit).map(([name]) => name);
  const tone = exceeded.length ? "error" : report.limits.length ? "good" : "note";
  const bar = element("div", { className: "bar" }, local && segment(tone, Math.min(1, local / scale)));
  for (const [name, limit] of report.limits) {
    const tick = bar.appendChild(element("b", { title: `${name}: ${bytes(limit)}` }));
    tick.style.left = `${(100 * limit) / scale}%`;
  }
  const over = exceeded.length && element("span", { className: "severity error" }, ` over ${exceeded.join(", ")}`);
  return [bar, element("span", { title: `${number(local)} bytes` }, bytes(local)), over];
}

function showKernels() {
  const most = kernels.reduce((size, kernel) => Math.max(size, kernel.local), 1);
  const scale = report.limits.length ? 1.25 * report.limits.at(-1)[1] : most;
  const limits = report.limits.map(([name, limit]) => `${name} ${bytes(limit)}`).join(", ");
  $("#limits").textContent = limits ? `Limits: ${limits}` : "--profile adds a device's limit to the bars";
  const columns = [
    {
      title: "Kernel",
      key: (row) => row.name,
      cell: (row) => [element("b", {}, row.name), element("p", { className: "faint" }, row.variant)],
    },
    { title: "Place", key: (row) => row.order, cell: (row) => breakable(row.place) },
    {
      title: "Arguments",
      key: (row) => row.args.length,
      cell: (row) => [element("code", {}, row.args.join(", "))],
    },
    {
      title: "Local memory",
      direction: -1,
      key: (row) => row.local ?? -1,
      cell: (row) => localMemory(row, scale),
    },
  ];
  new Table($("#kernels"), kernels, columns, 3);
}

showHeader();
showFindings();
showKernels();
