// What differs between two versions of some items.

const NAMES = { alternatives: "also right", start: "start (s)", end: "end (s)" };

// An item as a flat map from a field's name to its text.
function facts(item) {
  const found = new Map([["state", [item.state, item.reason].filter(Boolean).join(": ")]]);
  function add(prefix, { options, turns, ...plain }) {
    for (const [name, value] of Object.entries(plain)) {
      found.set(prefix + (NAMES[name] ?? spoken(name)), [value ?? ""].flat().join("\n"));
    }
    for (const [name, text] of Object.entries(options ?? {})) found.set(`option ${name}`, text);
    turns?.forEach((turn, place) => add(`turn ${place + 1}, `, turn));
  }
  add("", item.fields ?? {});
  return found;
}

// A cell with the text, in which the lines that the other version lacks are marked.
function marked(mark, text, other) {
  const same = new Set(other.split("\n"));
  const line = (words) => written("div", "", words && (same.has(words) ? words : element(mark, "", words)));
  return element("td", "", ...text.split("\n").map(line));
}

// A change that several siblings share is listed once. Null if nothing that is shown differs.
export function changesBetween(before, after) {
  const changes = new Map();
  for (const item of after) {
    const old = before.find(({ id }) => id === item.id);
    const [was, now] = [old ? facts(old) : new Map(), facts(item)];
    for (const name of old ? new Set([...was.keys(), ...now.keys()]) : ["state"]) {
      const change = [name, was.get(name) ?? "", now.get(name) ?? ""];
      if (change[1] === change[2]) continue;
      const key = JSON.stringify(change);
      changes.set(key, { change, ids: [...(changes.get(key)?.ids ?? []), item.id] });
    }
  }
  const line = ({ change: [name, was, now], ids }) =>
    element(
      "tr",
      "",
      element("th", "", name, element("small", "", ids.length > 1 ? `${ids.length} items` : ids[0])),
      marked("del", was, now),
      marked("ins", now, was),
    );
  const head = element("tr", "", ...["Field", "Before", "Now"].map((name) => element("th", "", name)));
  const lines = [...changes.values()].map(line);
  return lines.length ? element("table", "changes", element("thead", "", head), element("tbody", "", ...lines)) : null;
}
