// Filters, order and page are kept in the URL's fragment and nowhere else. So each view has a
// link, and the controls agree with the tables after Back.
const view = {
  painters: [],
  isPrinting: false,
  typedInto: null,

  get(key) {
    return new URLSearchParams(location.hash.slice(1)).get(key) ?? "";
  },

  // All that is typed into one box in a row is one entry of the history.
  change(values, typedInto = null) {
    const params = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(values)) {
      if (value) params.set(key, value);
      else params.delete(key);
    }
    const fragment = `${params}`.replaceAll("%2F", "/");
    if (fragment === location.hash.slice(1)) return;
    const isStillTyping = typedInto && typedInto === this.typedInto;
    history[isStillTyping ? "replaceState" : "pushState"](null, "", `#${fragment}`);
    this.paint({ typedInto });
  },

  paint({ typedInto = null, isPrinting = false } = {}) {
    Object.assign(this, { typedInto, isPrinting });
    for (const painter of this.painters) painter();
  },
};

addEventListener("popstate", () => view.paint());
addEventListener("beforeprint", () => view.paint({ isPrinting: true }));
addEventListener("afterprint", () => view.paint());
