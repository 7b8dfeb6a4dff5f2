function showTotals(findings, undecided, kernels) {
  const total = (count, label, className, onclick) =>
    element("button", { className, onclick }, element("b", {}, number(count)), label);
  const plural = (count, noun) => (count === 1 ? noun : `${noun}s`);
  const jumpTo = (id) => () => $(id).scrollIntoView();
  const bySeverity = SEVERITIES.map((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count && total(count, plural(count, severity), severity, () => view.change({ severity, "findings.page": "" }));
  });
  refill($("#totals"), [
    !findings.length && total(0, "findings", undecided.length ? "" : "good", jumpTo("#coverage")),
    ...bySeverity,
    undecided.length && total(undecided.length, "undecided", "undecided", jumpTo("#undecided")),
    kernels.length && total(kernels.length, plural(kernels.length, "kernel"), "", jumpTo("#kernels")),
  ]);
}

function showCoverage({ headline, facts }, isOpen) {
  const coverage = $("#coverage");
  const name = (text) => element("li", {}, ...breakable(text));
  $("summary .faint", coverage).textContent = headline;
  for (const [term, names, remark] of facts) {
    const list = names.length && element("ul", {}, ...names.map(name));
    $("dl", coverage).append(element("dt", {}, term), element("dd", {}, list, remark && faint(remark)));
  }
  coverage.open = isOpen;
  addEventListener("beforeprint", () => (coverage.open = true));
}

function main() {
  const report = JSON.parse($("#data").textContent);
  const findings = findingRows(report.findings, report.helps);
  const undecided = findingRows(report.undecided, report.helps);
  const kernels = kernelRows(report.kernels);
  document.title = `kernvet: ${report.title}`;
  $("#title").textContent = report.title;
  $("#summary").textContent = report.summary;
  showTotals(findings, undecided, kernels);
  showCoverage(report.coverage, findings.length === 0);
  setUpFindings(findings);
  setUpUndecided(undecided);
  setUpKernels(kernels, report.limits);
  view.paint();
  // A link that starts with a setting of a table, such as `kernels.search`, opens at that table.
  $(location.hash.match(/^#(?:findings|undecided|kernels)(?=\.)/)?.[0] ?? "body").scrollIntoView();
}

main();
