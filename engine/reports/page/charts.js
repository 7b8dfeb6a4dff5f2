const SEVERITIES = ["error", "warning", "note"];
const MOST_BARS = 100;

// Each bar has a `label`, its `findings`, and the `value` that a click chooses.
function paintChart(chart, bars, chosen, choose) {
  const sorted = bars.toSorted((a, b) => b.findings.length - a.findings.length);
  const button = ({ label, value, findings }) => {
    const segments = SEVERITIES.map((tone) => {
      const count = findings.filter(({ severity }) => severity === tone).length;
      return count && barSegment(tone, count / sorted[0].findings.length);
    });
    return element(
      "button",
      { name: value, ariaPressed: value === chosen, onclick: () => choose(value === chosen ? "" : value) },
      element("span", { className: "label" }, ...breakable(label)),
      element("span", { className: "bar" }, ...segments),
      element("span", { className: "count" }, number(findings.length)),
    );
  };
  const rest = sorted.slice(MOST_BARS);
  const restCount = rest.reduce((sum, bar) => sum + bar.findings.length, 0);
  const remark = rest.length && faint(`and ${number(rest.length)} more, with ${counted(restCount, "finding")}`);
  refill(chart, [...sorted.slice(0, MOST_BARS).map(button), remark]);
}

function paintRuleChart(findings, chosen, choose) {
  const groups = [...Map.groupBy(findings, ({ rule }) => rule)];
  const bars = groups.map(([rule, members]) => ({ label: rule, value: rule, findings: members }));
  paintChart($("#by-rule"), bars, chosen, choose);
}

const folderOf = (path) => path.slice(0, path.lastIndexOf("/") + 1);

function commonFolder(findings) {
  let folder = folderOf(findings[0].path);
  for (const { path } of findings) {
    while (!path.startsWith(folder)) folder = folderOf(folder.slice(0, -1));
  }
  return folder;
}

// A bar for each subfolder and file of the chosen folder. What their paths share stands above them.
function paintFolderChart(findings, chosen, choose) {
  const inside = findings.filter(({ path }) => path.startsWith(folderOf(chosen)));
  const base = inside.length ? commonFolder(inside) : folderOf(chosen);
  const groups = [...Map.groupBy(inside, ({ path }) => path.slice(base.length).match(/[^/]*\/?/)[0])];
  const bars = groups.map(([name, members]) => {
    const path = name.endsWith("/") ? commonFolder(members) : base + name;
    return { label: path.slice(base.length), value: path, findings: members };
  });
  paintChart($("#by-folder"), bars, chosen, (path) => choose(path || base));

  const crumb = (label, path) => element("button", { name: path, onclick: () => choose(path) }, label);
  const crumbs = [...base.matchAll(/[^/]*\//g)].map(({ 0: name, index }) => crumb(name, base.slice(0, index) + name));
  refill($("#crumbs"), base || chosen ? [crumb("All", ""), ...crumbs] : []);
}
