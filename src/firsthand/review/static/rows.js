// The rows that match the filters, the builder's place among them, and what an action applies to.
// A row stays in the list after it is reviewed, so that one can go back to it.

import { get, post } from "./api.js";

const PAGE = 40;
const AHEAD = 20;

export const list = {
  filters: {},
  rows: [], // each { items, newer, changes }: `newer` is a version from elsewhere, not yet shown
  more: true,
  place: 0,
  atEnd: false, // past the last row. `place` is then where new rows will come
  sibling: null, // the place of the picked item in its row, or null for the whole row
  selected: new Set(),
  counts: null,
};
const rowById = new Map();
let cursor = null;
let fetching = null;

export const current = () => (list.atEnd ? undefined : list.rows[list.place]);
export const rowOf = (id) => rowById.get(id);
export const idsOf = (rows) => rows.flatMap((row) => row.items.map((item) => item.id));
export const recordOf = (id) => rowOf(id)?.items.find((item) => item.id === id);

// The selection, or else the picked sibling, or else the whole row.
export function targets() {
  if (list.selected.size) return [...list.selected].map(recordOf).filter(Boolean);
  const items = current()?.items ?? [];
  return list.sibling === null ? items : items.slice(list.sibling, list.sibling + 1);
}

export function goTo(place) {
  list.place = Math.max(0, Math.min(place, list.rows.length));
  list.atEnd = list.place === list.rows.length;
  list.sibling = null;
  if (current()?.newer) setItems(current(), current().newer);
}

export function setItems(row, items) {
  Object.assign(row, { items, newer: null });
  for (const item of items) rowById.set(item.id, row);
  if (row === current() && list.sibling >= items.length) list.sibling = null;
}

// Takes rows from the server. They are matched by their items, as an edit can change a set's name.
// With `spare`, that row keeps its look: the builder may be about to act on what it shows.
export function absorb(fresh, { spare } = {}) {
  const taken = new Set();
  for (const items of fresh.map((row) => inReadingOrder(row.items))) {
    let row = items.map((item) => rowOf(item.id)).find((known) => known && !taken.has(known));
    if (!row) list.rows.push((row = { items: [] }));
    taken.add(row);
    if (JSON.stringify(row.items) === JSON.stringify(items)) row.newer = null;
    else if (row === spare) row.newer = items;
    else setItems(row, items);
  }
}

export async function start(filters) {
  Object.assign(list, { filters, rows: [], more: true, place: 0, atEnd: false, sibling: null, counts: null });
  list.selected.clear();
  rowById.clear();
  cursor = fetching = null;
  await loadMore();
  if (list.filters === filters) goTo(0);
}

export function loadMore(limit = PAGE) {
  const { filters } = list;
  async function load() {
    try {
      const page = await get("rows", { ...filters, limit, ...(cursor === null ? {} : { after: cursor }) });
      if (list.filters !== filters) return;
      // A row that is here already may be newer than this page.
      absorb(page.rows.filter(({ items }) => !items.some((item) => rowOf(item.id))));
      Object.assign(absences, page.absences);
      cursor = page.next;
      list.more = page.more;
    } finally {
      if (list.filters === filters) fetching = null;
    }
  }
  return (fetching ??= load());
}

export const isNearTheEnd = () => list.rows.length - list.place < AHEAD;

export async function loadUpTo(count) {
  while (list.more && list.rows.length < count) await loadMore(count - list.rows.length > PAGE ? 200 : PAGE);
}

export async function loadCounts() {
  const { filters } = list;
  const counts = await get("counts", filters);
  if (list.filters !== filters) return;
  // The server no longer counts the rows that were reviewed here, but they keep their places.
  const reviewed = list.rows.filter(({ items }) => filters.state && items.every(({ state }) => state !== filters.state));
  list.counts = { ...counts, rows: counts.rows + reviewed.length };
}

export async function rowsNearby() {
  const ids = idsOf(list.rows.slice(Math.max(0, list.place - AHEAD), list.place + AHEAD));
  return ids.length ? (await post("rows", { ids })).rows : [];
}
