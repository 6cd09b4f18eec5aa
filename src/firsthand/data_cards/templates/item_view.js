// How an item looks, in the report and in `review`. Text enters the document only as text nodes,
// so nothing that a user or a model wrote is read as markup. The page that uses this file defines
// `clipAddress` and `absences`.
"use strict";

const DECIDERS = {
  majority: "the majority",
  model: "the quality model",
  adjudicator: "an adjudicator",
  builder: "the builder",
};
const CASTERS = { simulation: "simulated", model: "model" };

const byId = (id) => document.getElementById(id);
const letter = (place) => String.fromCharCode(65 + place);
const number = (count) => count.toLocaleString("en");

function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const tag = (text, colour = "") => element("span", `tag ${colour}`, text);

function footage(item) {
  const blank = (why) => element("p", "blank", `No clip: ${why}.`);
  if (item.absent) return blank(absences[item.absent]);
  const video = element("video");
  video.onerror = () => video.replaceWith(blank("this browser cannot play it (H.264)"));
  return Object.assign(video, { controls: true, playsInline: true, src: clipAddress(item.clip) });
}

function option(item, text, place) {
  const verified = place === item.answer;
  return element(
    "li",
    verified ? "verified" : "",
    element("b", "", letter(place)),
    element("span", "text", text),
    verified && tag("verified answer", "accepted"),
    place === item.draft && tag("draft"),
    place === item.lure && tag("lure", "disputed"),
  );
}

const seconds = (time) => `${time.toFixed(2)} s`;
const spoken = (name) => name.replaceAll("_", " ");

// A time that takes the item's video there.
function moment(time) {
  const button = element("button", "moment", seconds(time));
  button.onclick = () => {
    const video = button.closest(".item").querySelector("video");
    if (video) video.currentTime = time;
  };
  return button;
}

function act(done) {
  const picked = done.said ?? (done.pick === undefined ? null : letter(done.pick));
  const said = done.action ? `ruled: ${done.action} ${picked ?? ""}` : (picked ?? "none of these");
  return element(
    "li",
    "",
    element("span", "muted", done.who),
    element("b", "", said),
    done.time !== undefined && moment(done.time),
    done.typed && element("q", "", done.typed),
    done.unfit && tag("does not fit", "rejected"),
    ...(done.tags ?? []).map((fault) => tag(spoken(fault), "rejected")),
    done.caster && tag(CASTERS[done.caster]),
    done.comment && element("q", "comment", done.comment),
  );
}

const acts = (item) => [
  ...(item.votes ?? []),
  ...(item.ruling ? [item.ruling] : []),
  ...(item.blind ?? []).map((done) => ({ ...done, said: "answered blind" })),
];

function reference(text, verified, label) {
  const words = element("span", "text", text);
  return element("li", verified ? "verified" : "", words, label && tag(label));
}

function oracle(item) {
  const known = item.oracle;
  const fact = (name, ...parts) =>
    parts.some(Boolean) ? [element("dt", "", name), element("dd", "", ...parts)] : [];
  const steps = known.steps?.map((step) => element("li", "text", step));
  const time = (value, label) => (value === undefined ? [] : [moment(value), label]);
  return element(
    "dl",
    "oracle",
    ...fact("Help", known.need === "none" ? "not needed" : `needed, ${known.need}`),
    ...fact("Time", ...time(item.time, tag("verified", "accepted")), ...time(known.time, tag("draft"))),
    ...fact("Issue", known.issue),
    ...fact("Evidence", known.evidence),
    ...fact("Steps", steps && element("ol", "", ...steps)),
  );
}

function turn(item, shown, place) {
  const verified = item.verdict === "accepted";
  const proposed = (text) =>
    shown.approved?.includes(text) ? reference(text, true, "approved") : reference(text, false, "proposed");
  const button = element("button", "moment", `Turn ${place + 1}`);
  button.setAttribute("aria-pressed", place === 0);
  button.onclick = () => {
    const card = button.closest(".item");
    card.querySelector("figure").replaceWith(figure(item, shown));
    for (const other of card.querySelectorAll("[aria-pressed]")) {
      other.setAttribute("aria-pressed", other === button);
    }
  };
  return element(
    "li",
    "",
    element("h3", "", button, " ", shown.question),
    element(
      "ol",
      "options",
      ...shown.answers.map((text) => reference(text, verified)),
      ...(shown.proposed ?? []).map(proposed),
    ),
    shown.key_points && element("p", "note", `Key points: ${shown.key_points.join("; ")}`),
  );
}

function references(item) {
  const line = (text, place) =>
    reference(text, item.verdict === "accepted", place ? "also right" : "reference");
  const corrected = item.corrected && reference(item.corrected, true, "corrected");
  return element("ol", "options", ...item.references.map(line), corrected);
}

// An item's kind decides which of these fields its record has.
const body = (item) => [
  item.goal && element("p", "goal", element("b", "", "Goal: "), item.goal),
  item.turns
    ? element("ol", "turns", ...item.turns.map((shown, place) => turn(item, shown, place)))
    : element("h3", "", item.question),
  item.options && element("ol", "options", ...item.options.map((text, place) => option(item, text, place))),
  item.references && references(item),
  item.oracle && oracle(item),
];

function figure(item, shown) {
  const about = [shown.video, `source ${item.source}`, item.task, ...(item.notes ?? [])];
  const caption = element("figcaption", "", about.filter(Boolean).join(" · "));
  return element("figure", "", footage(shown), caption);
}

function card(item) {
  const line = ([speaker, text, time]) =>
    element("li", "", time !== undefined && moment(time), element("b", "", `${speaker}: `), text);
  const head = element(
    "div",
    "head",
    element("code", "", item.id),
    item.kind && tag(item.kind, "items"),
    tag(spoken(item.scenario)),
    tag(item.verdict, item.verdict),
    item.by && element("small", "", `by ${DECIDERS[item.by]}`),
    item.reason && element("q", "comment", item.reason),
  );
  const words = element(
    "div",
    "",
    item.dialogue && element("ol", "dialogue", ...item.dialogue.map(line)),
    ...body(item),
  );
  const votes = acts(item).length ? acts(item).map(act) : [element("li", "muted", "No votes.")];
  const cast = element("ul", "votes", ...votes);
  return element("article", "card item", head, figure(item, item), words, cast);
}
