// The filters, which are held in the address so that a reload or a link gives the same list.

import { list } from "./rows.js";
import { fill } from "./widgets.js";

const form = byId("filters");
const ANY = { state: "Any state", scenario: "Any scenario", kind: "Any kind", source: "Any source", recipe: "Any recipe", verdict: "Any verdict" };
const TYPING_PAUSE_MS = 250;

export const inAddress = () => new URLSearchParams(location.hash.slice(1));

// With no `state` in the address, the list is of what is left to do.
export function wantedFilters() {
  const given = inAddress();
  const names = [...form.elements].map(({ name }) => name);
  const filters = [...names, "id"].map((name) => [name, given.get(name)]);
  if (!given.has("state") && !given.has("id")) filters.push(["state", "unreviewed"]);
  return Object.fromEntries(filters.filter(([, value]) => value));
}

// A choice that was once offered stays, so that one filter does not empty another's menu.
const offered = Object.fromEntries(Object.keys(ANY).map((name) => [name, new Set()]));
offered.state = new Set(["unreviewed", "kept", "dropped"]);

export function drawFilters() {
  const { counts, filters } = list;
  for (const [name, choices] of Object.entries(offered)) {
    const known = name === "verdict" ? (counts?.verdicts ?? []) : Object.keys(counts?.[name] ?? {});
    for (const choice of [...known, filters[name]].filter(Boolean)) choices.add(choice);
    const menu = form.elements[name];
    if (menu.options.length !== choices.size + 1) {
      fill(menu, new Option(ANY[name], ""), ...[...choices].map((choice) => new Option(choice === "none" ? `no ${name}` : spoken(choice), choice)));
    }
    menu.value = filters[name] ?? "";
    menu.hidden = choices.size < 2 && !filters[name];
  }
  for (const name of ["out_of_date", "questions"]) form.elements[name].checked = name in filters;
  byId("only-outdated").hidden = !counts?.out_of_date && !filters.out_of_date;
  byId("with-questions").hidden = !counts?.questions && !filters.questions;
  if (document.activeElement !== form.elements.q) form.elements.q.value = filters.q ?? "";
}

// `apply` is called once the address has the new filters.
export function watchFilters(apply) {
  let pause;
  function toAddress() {
    clearTimeout(pause);
    const chosen = [...new FormData(form)].filter(([name, value]) => (name === "state" ? value !== "unreviewed" : value));
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
    apply();
  }
  form.oninput = ({ target }) => {
    clearTimeout(pause);
    if (target.name === "q") pause = setTimeout(toAddress, TYPING_PAUSE_MS);
    else toAddress();
  };
  // A menu that kept the focus after a click would take the next letter as a choice.
  let byPointer = false;
  form.addEventListener("pointerdown", () => (byPointer = true));
  form.addEventListener("keydown", () => (byPointer = false));
  form.onchange = ({ target }) => byPointer && target.name !== "q" && byId("stage").focus();
  form.onsubmit = (event) => {
    event.preventDefault();
    byId("stage").focus();
    toAddress();
  };
}
