const $ = (selector, root = document) => root.querySelector(selector);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// Strings become text nodes. No script of this page parses markup.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const faint = (...children) => element("p", { className: "faint" }, ...children);

// A long path should break between its words, not inside one.
function breakable(path) {
  return path.split(/(?<=[/_])/).flatMap((part) => [part, element("wbr")]);
}

function barSegment(tone, fraction) {
  const node = element("i", { className: tone });
  node.style.width = `${100 * fraction}%`;
  return node;
}

// If the focus was on a child, it goes to the new one with the same `name`, or else to the parent.
function refill(parent, children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...children.filter(Boolean));
  if (!focused) return;
  const successor = [...parent.querySelectorAll("[name]")].find(({ name }) => name === focused.name);
  parent.tabIndex = -1;
  (successor ?? parent).focus({ preventScroll: true });
}
