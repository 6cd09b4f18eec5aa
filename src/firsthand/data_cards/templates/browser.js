// The report's item browser. Only one page of items is ever in the document. What it shows follows
// from the address alone, as in #items?verdict=disputed&page=2, so that every view has a link.

const PAGE_SIZE = 10;
const FIELDS = ["search", "kind", "scenario", "verdict", "list", "run", "against", "marks"];

const items = JSON.parse(byId("records").textContent);
const absences = JSON.parse(byId("absences").textContent);
const choices = (id) => [...byId(id).options].slice(1).map((choice) => choice.value);

// The same steps as `fold` in text/search_folding.py, with its table.
const folded = JSON.parse(byId("folded").textContent);
const foldable = new RegExp(`[${Object.keys(folded).join("")}]`, "g");
function fold(text) {
  if (!/[^\0-\x7f]/.test(text)) return text.toLowerCase(); // the usual case, and much faster
  return text.normalize("NFKD").toLowerCase().replace(foldable, (found) => folded[found]).normalize("NFC");
}

const addresses = new Map();
function clipAddress(clip) {
  if (!addresses.has(clip)) {
    const text = atob(byId(`clip-${clip}`).textContent);
    const bytes = new Uint8Array(text.length);
    for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
    addresses.set(clip, URL.createObjectURL(new Blob([bytes], { type: "video/mp4" })));
  }
  return addresses.get(clip);
}

// Built on the first search, so that opening the page does not wait for it.
function haystack(item) {
  item.haystack ??= fold(
    [
      [item.id, item.scenario, item.source, item.task, item.video, item.question, item.reason],
      [item.options, item.references, item.goal, Object.values(item.oracle ?? {})],
      item.turns?.map((shown) => [shown.question, shown.answers, shown.proposed, shown.key_points]),
      item.dialogue,
      acts(item).map((done) => [done.who, done.typed, done.comment, done.tags]),
    ]
      .flat(4)
      .join("\n"),
  );
  return item.haystack;
}

const filtersNow = () => Object.fromEntries(new URLSearchParams(location.hash.match(/^#items\?(.*)/)?.[1]));
const addressOf = (filters) =>
  `#items?${new URLSearchParams(Object.entries(filters).filter(([, value]) => value))}`;
const link = (text, filters) => Object.assign(element("a", "", text), { href: addressOf(filters) });
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

// The places of the chosen runs among an item's marks. A mark is [right, said, version].
const chosenRuns = (filters) =>
  [filters.run, filters.against].filter(Boolean).map((name) => choices("run").indexOf(name));

// The same as `_outcome` in report_marks.py. A lone run is compared with itself.
function outcome(item, runs) {
  const [ours, theirs] = [runs[0], runs.at(-1)].map((run) => item.marks?.[run]);
  if (!ours && !theirs) return null;
  if (!ours || !theirs) return "unasked";
  if (ours[2] !== theirs[2]) return "changed";
  if (ours[0] === null || theirs[0] === null) return "cut";
  if (ours[0] === theirs[0]) return ours[0] ? "right" : "wrong";
  return ours[0] ? "first" : "second";
}
const LEFT_OUT = { changed: "changed between the runs", unasked: "in only one run", cut: "cut off" };
const OUTCOMES = { differ: ["first", "second"], "left-out": Object.keys(LEFT_OUT) };

function matching(filters) {
  const words = fold(filters.search ?? "").split(/\s+/).filter(Boolean);
  const list = choices("list").indexOf(filters.list);
  const runs = chosenRuns(filters);
  const outcomes = OUTCOMES[filters.marks] ?? [filters.marks];
  const marked = (found) => found && (!filters.marks || outcomes.includes(found));
  const exact = ["id", "set", "built_on", "scenario", "verdict"].filter((name) => filters[name]);
  const usualKind = byId("kind").dataset.default;
  return items.filter(
    (item) =>
      exact.every((name) => item[name] === filters[name]) &&
      (!filters.kind || (item.kind ?? usualKind) === filters.kind) &&
      (!filters.list || item.lists?.includes(list)) &&
      (!runs.length || marked(outcome(item, runs))) &&
      !(filters.clip && item.absent) &&
      words.every((word) => haystack(item).includes(word)),
  );
}

function comparison(runs) {
  const counts = {};
  for (const item of items) {
    const found = outcome(item, runs);
    counts[found] = (counts[found] ?? 0) + 1;
  }
  const compared = ["first", "second", "right", "wrong"].reduce((sum, name) => sum + (counts[name] ?? 0), 0);
  const lost = Object.entries(LEFT_OUT).filter(([name]) => counts[name]);
  const why = lost.map(([name, reason]) => `${number(counts[name])} ${reason}`).join(", ");
  return `Compared on ${counted(compared, "item")}. ${why && `Left out: ${why}. `}`;
}

function answerOf(item, run) {
  const name = written("span", "muted", choices("run")[run]);
  if (!item.marks?.[run]) return element("li", "", name, tag("not asked"));
  const [right, said, version] = item.marks[run];
  return element(
    "li",
    "",
    name,
    right === null ? tag("cut off") : right ? tag("right", "accepted") : tag("wrong", "rejected"),
    written("span", "text", typeof said === "number" ? item.options[said] : said),
    typeof version === "string" && tag("asked in another version", "disputed"),
  );
}

function showCommand(id) {
  const quoted = /^[\w@%+=:,./-]+$/.test(id) ? id : `'${id.replaceAll("'", `'"'"'`)}'`;
  return element("code", "command", `firsthand show ${id.startsWith("-") ? "-- " : ""}${quoted}`);
}

// What the report adds to an item: its own link, models' answers, findings, and where it leads.
function annotate(shown, item, filters) {
  const id = shown.querySelector(".head code");
  id.replaceChildren(link(item.id, { id: item.id }));
  const runs = filters.id && item.marks ? [...item.marks.keys()].filter((run) => item.marks[run]) : chosenRuns(filters);
  const built = item.source_question && items.filter((other) => other.built_on === item.id).length;
  const leads = [
    item.built_on && link("Source question", { id: item.built_on }),
    built && link(`${counted(built, "item")} built on it`, { built_on: item.id }),
    (item.findings || filters.id) && showCommand(item.id),
  ];
  const parts = [
    runs.length && element("ul", "answers", ...runs.map((run) => answerOf(item, run))),
    ...(item.findings ?? []).map((finding) => written("p", "note caution", finding)),
    leads.some(Boolean) && element("p", "leads", ...leads),
  ];
  if (parts.some(Boolean)) shown.append(element("div", "more", ...parts));
}

// A row holds only the siblings that match, and leads to the others.
function annotatedRow(records, filters) {
  const made = row(records);
  for (const shown of records.length > 1 ? made.querySelectorAll("[data-id]") : [made]) {
    annotate(shown, records.find((item) => item.id === shown.dataset.id), filters);
  }
  const { set } = records[0];
  const size = set ? items.filter((item) => item.set === set).length : 0;
  if (size > records.length) {
    const head = made.querySelector(".head");
    if (records.length > 1) head.querySelector("b").textContent = `${records.length} of a matched set`;
    head.append(link(`All ${size} of its set`, { set, run: filters.run, against: filters.against }));
  }
  return made;
}

function show() {
  const filters = filtersNow();
  const runs = chosenRuns(filters);
  for (const id of FIELDS) {
    if (byId(id).value !== (filters[id] ?? "")) byId(id).value = filters[id] ?? "";
  }
  byId("with-clip").checked = Boolean(filters.clip);
  byId("marks").disabled = !runs.length;

  const found = matching(filters);
  const rows = rowsOf(found);
  const pages = Math.ceil(rows.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(pages, parseInt(filters.page) || 1));
  const shown = rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  byId("results").replaceChildren(...shown.map((records) => annotatedRow(records, filters)));

  const narrowed = found.length < items.length;
  byId("count").textContent = (narrowed ? `${number(found.length)} of ` : "") + counted(items.length, "item");
  const about = [runs.length > 1 && comparison(runs), narrowed && link("Show all", {})];
  byId("about").replaceChildren(...about.filter(Boolean));
  byId("place").textContent = `Page ${number(page)} of ${number(pages)}`;
  byId("pager").hidden = pages < 2;
  for (const [id, wanted] of [["previous", page - 1], ["next", page + 1]]) {
    byId(id).disabled = wanted < 1 || wanted > pages;
    byId(id).onclick = () => (location.hash = addressOf({ ...filters, page: wanted }));
  }
}

function filterChanged({ target }) {
  const filters = Object.fromEntries(FIELDS.map((id) => [id, byId(id).value]));
  filters.clip = byId("with-clip").checked && "1";
  const before = filtersNow();
  if (filters.run && filters.against && !(before.run && before.against)) filters.marks ||= "differ";
  // Back undoes a whole search, and not one letter of it.
  const typing = target.id === "search" && history.state === "typing";
  history[typing ? "replaceState" : "pushState"](target.id === "search" ? "typing" : null, "", addressOf(filters));
  show();
}

function scrollToItems() {
  if (location.hash.startsWith("#items?")) byId("filters").scrollIntoView();
}

function follow() {
  show();
  scrollToItems();
}

if (items.length) {
  byId("filters").addEventListener("input", filterChanged);
  addEventListener("hashchange", follow);
  // After a reload the browser puts back what was typed, and the address overrules that.
  addEventListener("pageshow", follow);
  // A link to the view that is already open changes no address.
  addEventListener("click", ({ target }) => {
    if (target.closest("a")?.getAttribute("href") === location.hash) scrollToItems();
  });
}

addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const part of closed) part.open = true;
  addEventListener("afterprint", () => closed.forEach((part) => (part.open = false)), { once: true });
});
