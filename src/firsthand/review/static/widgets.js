// Small parts that every screen uses.

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const fill = (parent, ...children) => parent.replaceChildren(...children.filter(Boolean));

export function say(text, { failed = false } = {}) {
  byId("status").textContent = text;
  byId("status").classList.toggle("failed", failed);
}

const KEY_SIGNS = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", " ": "Space" };
export const keyCap = (key) => element("kbd", "", KEY_SIGNS[key] ?? key);

export function button(label, onclick, key) {
  const cap = key && Object.assign(keyCap(key), { ariaHidden: "true" });
  const made = element("button", "", label, cap);
  if (key) made.setAttribute("aria-keyshortcuts", key === " " ? "Space" : key);
  return Object.assign(made, { type: "button", onclick });
}

export const labelled = (label, control) => element("label", "field", element("span", "", label), control);

export function textBox(name, value = "", { lines = false } = {}) {
  const box = Object.assign(element("textarea"), { name, value, dir: "auto", rows: 1 });
  box.classList.toggle("lines", lines);
  return box;
}

export function chooser(name, choices, value) {
  const options = choices.map(([choice, label]) => new Option(label, choice));
  return Object.assign(element("select", "", ...options), { name, value });
}

// A video that is only taken out of the document goes on loading, and holds up other requests.
export function discard(node) {
  for (const video of node.querySelectorAll("video")) {
    video.removeAttribute("src");
    video.load();
  }
  node.remove();
}
