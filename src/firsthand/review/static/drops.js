// The Dropped drafts tab: drafts that a recipe's checks turned away, by reason.

import { send, undo } from "./actions.js";
import { get, Refusal } from "./api.js";
import { loading, openDialog } from "./dialogs.js";
import { inAddress } from "./filters.js";
import { showPrompts } from "./prompts.js";
import { button, counted, fill, labelled, say, textBox } from "./widgets.js";

const PAGE = 30;
let page = { drops: [], counts: {} };
let place = 0;

const wantedReason = () => inAddress().get("reason") ?? "";
const fetchPage = (more) => get("drops", { ...(wantedReason() && { reason: wantedReason() }), limit: PAGE, ...more });

export const showDrops = ({ from = 0 } = {}) =>
  loading(async () => {
    page = await fetchPage();
    while (page.more && page.drops.length <= from) await extend();
    place = Math.max(0, Math.min(from, page.drops.length - 1));
    draw();
  });

async function extend() {
  const next = await fetchPage({ after: page.next });
  page = { ...next, drops: [...page.drops, ...next.drops] };
}

const showMore = (then = place) =>
  loading(async () => {
    await extend();
    moveTo(then);
  });

function moveTo(wanted) {
  if (wanted >= page.drops.length && page.more) return showMore(wanted);
  place = Math.max(0, Math.min(wanted, page.drops.length - 1));
  draw();
}

function chooseReason(reason) {
  history.replaceState(null, "", `#${new URLSearchParams({ tab: "drops", ...(reason && { reason }) })}`);
  showDrops();
}

function stepReason(by) {
  const reasons = ["", ...Object.keys(page.counts)];
  chooseReason(reasons.at((reasons.indexOf(wantedReason()) + by) % reasons.length));
}

const prompts = (drop) => drop && showPrompts("a dropped draft", { drop: drop.key });

function rescue(drop) {
  if (!drop) return;
  if (drop.obstacle) return say(drop.obstacle, { failed: true });
  const boxes = Object.entries(drop.fields).map(([name, text]) => textBox(name, text, { lines: text.includes("\n") }));
  for (const box of boxes) box.readOnly = !drop.correctable;
  const why = written("p", "caution", `Dropped as ${spoken(drop.reason)}: ${drop.detail}`);
  const hint = element(
    "p",
    "note",
    drop.correctable ? "Correct it here if it needs that. " : "You can edit it once it is an item. ",
    "It comes back unreviewed, and the steps that it never reached may call a model. ",
    drop.replaces.length && element("b", "", `It takes the place of a later try: ${drop.replaces.join(", ")}.`),
  );
  const fields = element("div", "fields", ...boxes.map((box) => labelled(spoken(box.name), box)));
  openDialog("Rescue this draft", [why, fields, hint], {
    verb: "Rescue",
    wide: true,
    async save(confirm) {
      const corrected = boxes.filter((box) => box.value !== drop.fields[box.name]).map((box) => [box.name, box.value]);
      const { rows, message } = await send("rescue", { key: drop.key, fields: Object.fromEntries(corrected), confirm });
      if (!rows.length) throw new Refusal(message);
      say(message);
    },
  });
}

function draft(drop, own) {
  const fields = Object.entries(drop.fields).flatMap(([name, text]) => [element("dt", "", spoken(name)), written("dd", "text", text)]);
  const link = (id) => Object.assign(element("a", "", id), { href: `#${new URLSearchParams({ id })}` });
  const here = own === place;
  const rescued = drop.rescued_as.length > 0;
  const head = element(
    "div",
    "buttons",
    tag(spoken(drop.reason), "rejected"),
    element("small", "about", `${spoken(drop.step)} · ${drop.subject}`),
    button("Prompts", () => prompts(drop), here ? "o" : undefined),
    !rescued && !drop.obstacle && button("Rescue", () => rescue(drop), here ? "r" : undefined),
  );
  const made = element(
    "article",
    here ? "card draft here" : "card draft",
    head,
    drop.detail && written("p", "caution", drop.detail),
    fields.length && element("dl", "oracle", ...fields),
    rescued && element("p", "buttons", tag("rescued", "accepted"), ...drop.rescued_as.map(link)),
    !rescued && drop.obstacle && element("p", "note", drop.obstacle),
  );
  made.addEventListener("click", () => (place = own), true);
  return made;
}

function draw() {
  const total = Object.values(page.counts).reduce((sum, count) => sum + count, 0);
  const choice = (reason, label, count) => {
    const made = button(element("span", "", label), () => chooseReason(reason));
    made.append(element("b", "", number(count)));
    return Object.assign(made, { ariaPressed: reason === wantedReason() });
  };
  const reasons = Object.entries(page.counts).map(([reason, count]) => choice(reason, spoken(reason), count));
  fill(byId("reasons"), total && choice("", "Any reason", total), ...reasons);
  const none = element("div", "card", element("h2", "", "No dropped drafts"), element("p", "muted", "Drafts that fail a recipe's checks are listed here, by reason."));
  const left = (page.counts[wantedReason()] ?? total) - page.drops.length;
  fill(byId("drafts"), ...page.drops.map(draft), !page.drops.length && none, page.more && button(`Show more (${counted(left, "draft")} left)`, () => showMore()));
  byId("drafts").querySelector(".here")?.scrollIntoView({ block: "nearest" });
}

addEventListener("changed", () => byId("drops").hidden || showDrops({ from: place }));

export const DROP_COMMANDS = [
  { label: "Next draft", keys: ["ArrowDown", "n"], repeats: true, run: () => moveTo(place + 1) },
  { label: "Previous draft", keys: ["ArrowUp", "p"], repeats: true, run: () => moveTo(place - 1) },
  { label: "Next reason", keys: ["ArrowRight"], run: () => stepReason(1) },
  { label: "Previous reason", keys: ["ArrowLeft"], run: () => stepReason(-1) },
  { label: "Rescue", keys: ["r"], run: () => rescue(page.drops[place]) },
  { label: "Prompts and replies", keys: ["o"], run: () => prompts(page.drops[place]) },
  { label: "Undo", keys: ["u"], run: undo, bar: "drop-actions" },
];
