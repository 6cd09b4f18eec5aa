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

// For what a user or a model wrote, which may run from right to left.
function written(name, className, ...children) {
  return Object.assign(element(name, className, ...children), { dir: "auto" });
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
    verified ? "verified" : place === item.draft ? "drafted" : "",
    element("b", "", letter(place)),
    written("span", "text", text),
    verified && tag("verified answer", "accepted"),
    place === item.draft && tag("draft"),
    place === item.lure && tag("lure", "disputed"),
  );
}

// Letters are Latin, so the list takes its direction from the first option's own words.
function options(item, places = [...item.options.keys()]) {
  const list = element("ol", "options", ...places.map((place) => option(item, item.options[place], place)));
  return Object.assign(list, { dir: directionOf(item.options[0]) });
}

const RIGHT_TO_LEFT = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const directionOf = (text) => (RIGHT_TO_LEFT.test(text) ? "rtl" : "ltr");

const seconds = (time) => `${time.toFixed(2)} s`;
const spoken = (name) => name.replaceAll("_", " ");

// A time that takes the item's video there, or all the videos of a set if they share it.
function moment(time) {
  const button = element("button", "moment", seconds(time));
  button.onclick = () => {
    const own = button.closest(".sibling")?.querySelectorAll("video");
    const videos = own?.length ? own : button.closest(".item").querySelectorAll("video");
    for (const video of videos) video.currentTime = time;
  };
  return button;
}

function act(done) {
  const picked = done.said ?? (done.pick === undefined ? null : letter(done.pick));
  const said = done.action ? `ruled: ${done.action} ${picked ?? ""}` : (picked ?? "none of these");
  return element(
    "li",
    "",
    written("span", "muted", done.who),
    written("b", "", said),
    done.time !== undefined && moment(done.time),
    done.typed && written("q", "", done.typed),
    done.unfit && tag("does not fit", "rejected"),
    ...(done.tags ?? []).map((fault) => tag(spoken(fault), "rejected")),
    done.caster && tag(CASTERS[done.caster]),
    done.comment && written("q", "comment", done.comment),
  );
}

const acts = (item) => [
  ...(item.votes ?? []),
  ...(item.ruling ? [item.ruling] : []),
  ...(item.blind ?? []).map((done) => ({ ...done, said: "answered blind" })),
];

function reference(text, verified, label) {
  const words = written("span", "text", text);
  return element("li", verified ? "verified" : "", words, label && tag(label));
}

function oracle(item) {
  const known = item.oracle;
  const fact = (name, ...parts) =>
    parts.some(Boolean) ? [element("dt", "", name), element("dd", "", ...parts)] : [];
  const steps = known.steps?.map((step) => written("li", "text", step));
  const time = (value, label) => (value === undefined ? [] : [moment(value), label]);
  return element(
    "dl",
    "oracle",
    ...fact("Help", known.need === "none" ? "not needed" : `needed, ${known.need}`),
    ...fact("Time", ...time(item.time, tag("verified", "accepted")), ...time(known.time, tag("draft"))),
    ...fact("Issue", known.issue && written("div", "text", known.issue)),
    ...fact("Evidence", known.evidence && written("div", "text", known.evidence)),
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
    const card = button.closest("[data-id]");
    card.querySelector("figure").replaceWith(figure(item, shown));
    for (const other of card.querySelectorAll("[aria-pressed]")) {
      other.setAttribute("aria-pressed", other === button);
    }
  };
  return element(
    "li",
    "",
    element("h3", "", button, " ", written("span", "", shown.question)),
    element(
      "ol",
      "options",
      ...shown.answers.map((text) => reference(text, verified)),
      ...(shown.proposed ?? []).map(proposed),
    ),
    shown.key_points && element("p", "note", "Key points: ", written("span", "", shown.key_points.join("; "))),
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
  item.goal && element("p", "goal", element("b", "", "Goal: "), written("span", "", item.goal)),
  item.turns
    ? element("ol", "turns", ...item.turns.map((shown, place) => turn(item, shown, place)))
    : written("h3", "", item.question),
  item.options && options(item),
  item.references && references(item),
  item.oracle && oracle(item),
];

const provenance = (item) => [`source ${item.source}`, item.task, ...(item.notes ?? [])].filter(Boolean);

function figure(item, shown, about = provenance(item)) {
  const caption = element("figcaption", "", [shown.video, ...about].join(" · "));
  return element("figure", "", footage(shown), caption);
}

function dialogue(item) {
  if (!item.dialogue) return null;
  const line = ([speaker, text, time]) =>
    element(
      "li",
      "",
      time !== undefined && moment(time),
      element("b", "", element("bdi", "", speaker), ": "),
      written("span", "", text),
    );
  const list = element("ol", "dialogue", ...item.dialogue.map(line));
  return Object.assign(list, { dir: directionOf(item.dialogue[0][1]) });
}

const scenarioTag = (item) =>
  item.source_question ? tag("question", "corrected") : tag(spoken(item.scenario));

const standing = (item) => [
  item.verdict && tag(item.verdict, item.verdict),
  item.by && element("small", "", `by ${DECIDERS[item.by]}`),
  item.reason && written("q", "comment", item.reason),
];

function card(item) {
  const kind = item.kind && tag(item.kind, "items");
  const head = element("div", "head", element("code", "", item.id), kind, scenarioTag(item), ...standing(item));
  const words = element("div", "", dialogue(item), ...body(item));
  const votes = acts(item).length ? acts(item).map(act) : [element("li", "muted", "No votes.")];
  const cast = element("ul", "votes", ...votes);
  const made = element("article", "card item", head, figure(item, item), words, cast);
  made.dataset.id = item.id;
  return made;
}

// Records as rows: the siblings of a matched set together, where the first of them stood.
function rowsOf(items) {
  const rows = new Map();
  for (const item of items) {
    const key = item.set ? `set ${item.set}` : `item ${item.id}`;
    if (!rows.has(key)) rows.set(key, []);
    rows.get(key).push(item);
  }
  return [...rows.values()];
}

// The items in groups that have the same `part`, in the order of first appearance.
function groupedBy(items, part) {
  const keys = items.map((item) => JSON.stringify(part(item) ?? null));
  return [...new Set(keys)].map((key) => items.filter((_, place) => keys[place] === key));
}

// Siblings in the order in which `row` lays them out: by dialogue, and then by clip.
function inReadingOrder(items) {
  const byClip = groupedBy(items, (item) => item.shows).flat();
  return groupedBy(byClip, (item) => item.dialogue).flat();
}

// A repair may have shuffled one sibling's options. A set shows them once, so all take one order.
function letteredLike(first, item) {
  const places = item.options?.map((text) => first.options?.indexOf(text) ?? -1);
  if (!places || item.references || places.includes(-1)) return item;
  const moved = (done) => done && { ...done, pick: places[done.pick] };
  const [draft, lure, answer] = [item.draft, item.lure, item.answer].map((place) => places[place]);
  const cast = { votes: item.votes?.map(moved), ruling: moved(item.ruling) };
  return { ...item, ...cast, options: first.options, draft, lure, answer };
}

// Of all the options, only those that the draft or the votes make this sibling's answer.
function ownAnswer(item) {
  const places = new Set([item.draft, item.answer].filter((place) => place !== undefined));
  return [
    places.size && options(item, [...places]),
    item.references && references(item),
    item.oracle && oracle(item),
  ];
}

// One row: an item alone, or a matched set with each clip, dialogue and question shown once.
// Whatever stands for one item has its id in `data-id`.
function row(records) {
  if (records.length === 1) return card(records[0]);
  const items = inReadingOrder(records).map((item) => letteredLike(records[0], item));
  const [first] = items;
  const shared = (part) => groupedBy(items, part).length === 1;
  const clips = groupedBy(items, (item) => item.shows);
  const talks = groupedBy(items, (item) => item.dialogue);
  const oneQuestion = !first.turns && shared((item) => [item.question, item.options, item.goal]);
  const oneScenario = shared((item) => item.scenario);

  function sibling(item, ...above) {
    const head = element("div", "head", element("code", "", item.id), !oneScenario && scenarioTag(item));
    head.append(...standing(item).filter(Boolean));
    const votes = acts(item).length && element("ul", "votes", ...acts(item).map(act));
    const answer = oneQuestion ? ownAnswer(item) : body(item);
    const made = element("div", "sibling", ...above, ...answer, head, votes);
    made.dataset.id = item.id;
    return made;
  }
  const oneOrigin = shared(provenance);
  const clipOf = (item) => figure(item, item, oneOrigin ? [] : provenance(item));
  const ownTalk = (item) => talks.length > 1 && dialogue(item);

  let siblings;
  if (clips.length === 1 && !first.turns) {
    const cells = element("div", "cells", ...items.map((item) => sibling(item, ownTalk(item))));
    siblings = element("div", "siblings one-clip", clipOf(first), cells);
  } else if (clips.length === 2 && talks.length > 1 && talks.length < items.length) {
    const cell = (talk, clip) => element("div", "", ...talk.filter((item) => clip.includes(item)).map((item) => sibling(item)));
    const line = (talk) => [dialogue(talk[0]) ?? element("div"), ...clips.map((clip) => cell(talk, clip))];
    const figures = clips.map(([item]) => clipOf(item));
    siblings = element("div", "siblings crossed", ...figures, ...talks.flatMap(line));
  } else {
    const columns = items.map((item) => sibling(item, clipOf(item), ownTalk(item)));
    siblings = element("div", "siblings abreast", ...columns);
  }

  const lure = shared((item) => item.lure) ? first.lure : undefined;
  const asked = oneQuestion && [
    first.goal && element("p", "goal", element("b", "", "Goal: "), written("span", "", first.goal)),
    written("h3", "", first.question),
    first.options && options({ options: first.options, lure }),
  ];
  const words = element("div", "shared", talks.length === 1 && dialogue(first), asked && element("div", "", ...asked));
  words.dir = directionOf(first.question);
  const head = element(
    "div",
    "head",
    element("b", "", `Matched set of ${items.length}`),
    first.kind && tag(first.kind, "items"),
    oneScenario && scenarioTag(first),
    oneOrigin && element("small", "", provenance(first).join(" · ")),
  );
  return element("article", "card item set", head, siblings, words);
}
