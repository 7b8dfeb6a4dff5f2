const FILTERS = {
  severity: (finding, severity) => finding.severity === severity,
  rule: (finding, rule) => finding.rule === rule,
  path: (finding, path) => (path.endsWith("/") ? finding.path.startsWith(path) : finding.path === path),
  finding: (finding, id) => finding.id === id,
};

function findingRows(rows, helps) {
  return rows.map(([id, severity, rule, path, place, name, message, helpIndex, lines], order) => {
    const help = helps[helpIndex];
    const quoted = lines.flatMap(([place, , parts, steps]) => [place, parts.map(([text]) => text).join(""), ...steps]);
    const row = { id, severity, rule, path, place, name, message, help, lines, order };
    return searchable(row, severity, rule, place, name, message, help, quoted);
  });
}

function quotedLine([place, line, parts, steps], severity) {
  const part = ([text, mark]) => (mark ? element("mark", { className: mark === "main" ? severity : "" }, text) : text);
  return [
    place && faint(...breakable(place)),
    parts.length && element("pre", {}, element("span", {}, `${line}`), element("code", {}, ...parts.map(part))),
    ...steps.map((step) => element("p", { className: "step" }, step)),
  ];
}

const quotedLines = ({ lines, severity }) => lines.flatMap((line) => quotedLine(line, severity));

const RULE_COLUMN = { name: "rule", title: "Rule", key: (row) => row.rule, cell: (row) => [row.rule] };

const FINDING_COLUMNS = [
  {
    name: "severity",
    title: "Severity",
    key: (row) => SEVERITIES.indexOf(row.severity),
    cell: (row) => [element("strong", { className: row.severity }, row.severity)],
  },
  RULE_COLUMN,
  {
    name: "place",
    title: "Place",
    key: (row) => row.order,
    cell: ({ id, place, name }) => [
      element("a", { name: id, href: `#finding=${id}`, title: "Link to this finding" }, ...breakable(place)),
      faint(name),
    ],
  },
  {
    name: "message",
    title: "Finding",
    key: (row) => row.message,
    cell: (row) => [row.message, ...quotedLines(row), row.help && faint(`Help: ${row.help}`)],
  },
];

// The help of an undecided row is the reason why it is undecided.
const UNDECIDED_COLUMNS = [
  RULE_COLUMN,
  { name: "place", title: "Place", key: (row) => row.order, cell: (row) => [...breakable(row.place), faint(row.name)] },
  {
    name: "reason",
    title: "Reason",
    key: (row) => row.help,
    cell: (row) => [row.help, ...quotedLines(row), faint(`If it were a fault: ${row.message}`)],
  },
];

function filtered(findings, ignoredFilter) {
  const active = Object.entries(FILTERS)
    .map(([key, test]) => [key !== ignoredFilter && view.get(key), test])
    .filter(([value]) => value);
  return findings.filter((finding) => active.every(([value, test]) => test(finding, value)));
}

// A link may name a value that this report lacks, and the control must show that too.
function paintSelect(select, values) {
  const chosen = view.get(select.id);
  const options = [...new Set([...values, chosen])].filter(Boolean).map((value) => new Option(value, value));
  select.replaceChildren(select.options[0], ...options);
  select.value = chosen;
}

function setUpFindings(findings) {
  const table = new Table($("#findings"), findings, FINDING_COLUMNS, "severity");
  const keys = [...Object.keys(FILTERS), table.keys.search];
  const choose = (key) => (value) => table.change({ [key]: value });
  const [severities, rules] = ["severity", "rule"].map((key) => new Set(findings.map((finding) => finding[key])));
  const choices = { severity: SEVERITIES.filter((name) => severities.has(name)), rule: [...rules].sort() };
  const chip = (key, label) =>
    view.get(key) && element("button", { title: "Remove this filter", onclick: () => choose(key)("") }, `${label} ×`);

  for (const key in choices) $(`#${key}`).onchange = ({ target }) => choose(key)(target.value);
  $("#clear").onclick = () => table.change(Object.fromEntries(keys.map((key) => [key, ""])));

  view.painters.push(() => {
    const searched = table.searched();
    const id = view.get("finding");
    const isGone = id && !findings.some((finding) => finding.id === id);
    table.paint(filtered(searched), isGone ? "This report does not have the linked finding." : undefined);
    table.section.hidden = !findings.length && !id;
    for (const key in choices) paintSelect($(`#${key}`), choices[key]);
    refill($("#chips"), [chip("path", view.get("path")), chip("finding", "One finding")]);
    $("#clear").ariaDisabled = !keys.some(view.get);
    // Each chart ignores its own filter, so that it still offers the other choices.
    $("#charts").hidden = !findings.length || Boolean(id);
    paintRuleChart(filtered(searched, "rule"), view.get("rule"), choose("rule"));
    paintFolderChart(filtered(searched, "path"), view.get("path"), choose("path"));
  });
}

function setUpUndecided(rows) {
  const table = new Table($("#undecided"), rows, UNDECIDED_COLUMNS, "place");
  view.painters.push(() => table.paint());
}
