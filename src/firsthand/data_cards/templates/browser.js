// The report's item browser. Only one page of items is ever in the document.

const PAGE_SIZE = 10;

const items = JSON.parse(byId("records").textContent);
const absences = JSON.parse(byId("absences").textContent);
const fold = (text) => text.normalize("NFKC").toLowerCase();

let found = items;
let page = 0;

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

function show(wanted) {
  page = wanted;
  const pages = Math.ceil(found.length / PAGE_SIZE);
  const shown = found.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  byId("results").replaceChildren(...shown.map(card));
  const total = `${number(items.length)} item${items.length === 1 ? "" : "s"}`;
  byId("count").textContent =
    found.length === items.length ? total : `${number(found.length)} of ${total}`;
  byId("place").textContent = `Page ${number(page + 1)} of ${number(pages)}`;
  byId("pager").hidden = pages < 2;
  byId("previous").disabled = page === 0;
  byId("next").disabled = page >= pages - 1;
}

function filter() {
  const words = fold(byId("search").value).split(/\s+/).filter(Boolean);
  const [kind, scenario, verdict] = ["kind", "scenario", "verdict"].map((id) => byId(id).value);
  const withClip = byId("with-clip").checked;
  found = items.filter(
    (item) =>
      (!kind || (item.kind ?? byId("kind").dataset.default) === kind) &&
      (!scenario || item.scenario === scenario) &&
      (!verdict || item.verdict === verdict) &&
      !(withClip && item.absent) &&
      words.every((word) => haystack(item).includes(word)),
  );
  show(0);
}

function turnPage(by) {
  show(page + by);
  byId("filters").scrollIntoView();
}

function showOnly(id) {
  byId("search").value = id;
  byId("kind").value = byId("scenario").value = byId("verdict").value = "";
  byId("with-clip").checked = false;
  found = items.filter((item) => item.id === id);
  show(0);
}

if (items.length) {
  byId("filters").addEventListener("input", filter);
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(+1));
  for (const link of document.querySelectorAll("[data-item]")) {
    link.addEventListener("click", () => showOnly(link.dataset.item));
  }
  // After a reload the browser may have put back what was typed.
  addEventListener("pageshow", filter);
}
