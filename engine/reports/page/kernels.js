const bytes = (size) => (size < 1024 ? `${size} B` : `${number(+(size / 1024).toFixed(2))} KiB`);

function kernelRows(rows) {
  return rows.map(([name, place, variant, args, local], order) =>
    searchable({ name, place, variant, args, local, order }, name, place, variant, args.join(", ")),
  );
}

// All bars share one scale, on which each profile's limit is a tick.
function localMemory(size, limits, scale) {
  if (size === null) return [faint("unknown")];
  const exceeded = limits.filter(([, limit]) => size > limit).map(([name]) => name);
  const tone = exceeded.length ? "error" : limits.length ? "good" : "note";
  const bar = element("div", { className: "bar" }, size && barSegment(tone, Math.min(1, size / scale)));
  for (const [name, limit] of limits) {
    const tick = bar.appendChild(element("b", { title: `${name}: ${bytes(limit)}` }));
    tick.style.left = `${(100 * limit) / scale}%`;
  }
  const over = exceeded.length && element("strong", { className: "error" }, ` over ${exceeded.join(", ")}`);
  return [bar, element("span", { title: `${number(size)} bytes` }, bytes(size)), over];
}

function setUpKernels(kernels, limits) {
  const most = kernels.reduce((size, kernel) => Math.max(size, kernel.local), 1);
  const scale = limits.length ? 1.25 * limits.at(-1)[1] : most;
  const listed = limits.map(([name, limit]) => `${name} ${bytes(limit)}`).join(", ");
  $("#limits").textContent = listed ? `Local memory: ${listed}` : "--profile adds a device's limit to the bars";
  const columns = [
    {
      name: "name",
      title: "Kernel",
      key: (row) => row.name,
      cell: (row) => [element("strong", {}, row.name), faint(row.variant)],
    },
    { name: "place", title: "Place", key: (row) => row.order, cell: (row) => breakable(row.place) },
    {
      name: "arguments",
      title: "Arguments",
      isNumeric: true,
      key: (row) => row.args.length,
      cell: (row) => [element("code", {}, row.args.join(", "))],
    },
    {
      name: "memory",
      title: "Local memory",
      isNumeric: true,
      key: (row) => row.local ?? -1,
      cell: (row) => localMemory(row.local, limits, scale),
    },
  ];
  const table = new Table($("#kernels"), kernels, columns, "-memory");
  view.painters.push(() => table.paint());
}
