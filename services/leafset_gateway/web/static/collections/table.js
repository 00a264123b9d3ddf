// The review table: a row of filters, a search, one page of plants, and links to the pages beside it.

import { riskOf } from "../shared/cut.js";
import { el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { attempt } from "../shared/notices.js";
import { address, amendAddress } from "../shared/router.js";
import { searchField } from "../shared/search.js";
import { number } from "../shared/wording.js";
import { FILTERS, PAGE_SIZE, filterLabel, readPage } from "./filters.js";
import { HEADINGS, plantRow } from "./rows.js";

// Cursors only lead forward, so the way back is remembered.
const pagesBefore = new Map();

export function reviewTable(batchId, model, firstPlace, signal) {
  const path = `/collections/${batchId}`;
  let place = firstPlace;
  const filterLinks = Object.keys(FILTERS).map((show) =>
    link([`${filterLabel(show, model)} `, el("b")], { show }, { "data-key": show }),
  );
  const filters = el("nav.filters", { "aria-label": "Filters" }, filterLinks);
  const searchLabel = "Find by catalogue number, file name or species";
  const search = searchField(searchLabel, firstPlace.q, find, signal);
  const body = el("div.stack");
  const pager = el("nav.row.slot", { "aria-label": "Pages" });
  const trouble = el("div.slot");
  const title = el("h2.unseen", "Plants");
  const element = el("section.stack", title, filters, search.element, trouble, body, pager);
  let batch;
  let drawnProgress;
  let rows = new Map();

  /** Moves within the table with a history entry, but without building the view again. */
  function link(content, target, attributes) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", hrefOf(target));
      search.input.value = target.q ?? "";
      moveTo(target);
      filters.scrollIntoView({ block: "nearest" });
    };
    return el("a", { href: hrefOf(target), onclick, ...attributes }, content);
  }

  function hrefOf(target) {
    return address(path, { ...target, ...riskOf(place) });
  }

  function moveTo(target) {
    place = { ...target, ...riskOf(place) };
    drawFilters();
    attempt(trouble, "The plants could not be listed", load);
  }

  /** Among all plants, so that no filter hides the one that is looked for. */
  function find() {
    const target = { show: "all", q: search.input.value.trim() || null, after: null };
    if (!target.q && !place.q) return;
    amendAddress(target);
    moveTo(target);
  }

  /** Back to the first page, since other plants are now in the list. `update` then draws it. */
  function recut(risk) {
    place = { ...place, ...risk, after: null };
    amendAddress(place);
  }

  function drawFilters() {
    const all = batch.total ? batch.total - batch.review.audit_pending : 0;
    const counts = { ...batch, ...batch.review, all };
    for (const each of filterLinks) {
      const show = each.dataset.key;
      each.href = hrefOf({ show });
      each.lastChild.textContent = number(counts[show]);
      each.ariaCurrent = show === place.show ? "true" : null;
      each.hidden = FILTERS[show].occasional && !counts[show] && !each.ariaCurrent;
    }
  }

  async function load() {
    const asked = place;
    const { items, next_cursor } = await readPage(batchId, asked, signal);
    if (asked !== place) return;
    drawRows(items);
    drawPager(next_cursor);
  }

  /** A row that has not changed is kept, with its picture. */
  function drawRows(plants) {
    const earlier = rows;
    rows = new Map(
      plants.map((plant) => {
        const href = address(`${path}/plants/${plant.id}`, place);
        const key = [href, plant.status, plant.updated_at].join();
        return [key, earlier.get(key) ?? plantRow(plant, model, href, signal)];
      }),
    );
    if (!plants.length) return redraw(body, el("p.empty", emptyWords(batch, place)));
    if ([...rows.keys()].join() === [...earlier.keys()].join()) return;
    const headings = HEADINGS.map((heading) => el("th", { scope: "col" }, heading));
    const focused = document.activeElement;
    redraw(
      body,
      el("table.review", el("thead", el("tr", headings)), el("tbody", [...rows.values()])),
    );
    if (body.contains(focused)) focused.focus({ preventScroll: true });
  }

  function drawPager(nextCursor) {
    const { show, q, after } = place;
    if (nextCursor) pagesBefore.set(hrefOf({ show, q, after: nextCursor }), place);
    const before = pagesBefore.get(hrefOf({ show, q, after }));
    const step = (label, target, key) => link(label, target, { class: "button", "data-key": key });
    redraw(
      pager,
      after && step(before ? "← Previous" : "← First page", before ?? { show, q }, "back"),
      nextCursor && step(`Next ${PAGE_SIZE} →`, { show, q, after: nextCursor }, "on"),
    );
  }

  async function update(latest) {
    batch = latest;
    const { status, total, done, review, unknown_share_basis: basis } = batch;
    const progress = JSON.stringify([status, total, done, review, basis, riskOf(place)]);
    if (progress === drawnProgress) return;
    drawFilters();
    await load();
    drawnProgress = progress;
  }

  return { element, update, recut, link };
}

function emptyWords(batch, { show, q, after }) {
  if (after) return "No more plants here.";
  if (q) return `No plant here has “${q}”.`;
  if (isAtWork(batch)) return "None so far.";
  const words = show === "needs_review" ? "Nothing is left to review" : "No plants here";
  return batch.review.audit_pending ? `${words}, apart from the blind audit.` : `${words}.`;
}
