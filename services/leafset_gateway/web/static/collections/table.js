// The review table: a row of filters, one page of plants, and links to the pages beside it.

import { el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { attempt } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { number } from "../shared/wording.js";
import { FILTERS, PAGE_SIZE, readPage } from "./filters.js";
import { HEADINGS, plantRow } from "./rows.js";

// Cursors only lead forward, so the way back is remembered.
const pagesBefore = new Map();

export function reviewTable(batchId, firstPlace, signal) {
  const path = `/collections/${batchId}`;
  const filterLinks = Object.entries(FILTERS).map(([show, { label }]) =>
    link([`${label} `, el("b")], { show }, { "data-key": show }),
  );
  const filters = el("nav.filters", { "aria-label": "Filters" }, filterLinks);
  const body = el("div.stack");
  const pager = el("nav.row.slot", { "aria-label": "Pages" });
  const trouble = el("div.slot");
  const title = el("h2.unseen", "Plants");
  const element = el("section.stack", title, filters, trouble, body, pager);
  let place = firstPlace;
  let batch;
  let drawnProgress;
  let rows = new Map();

  /** Moves within the table with a history entry, but without building the view again. */
  function link(content, target, attributes) {
    const href = address(path, target);
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", href);
      place = target;
      drawFilters();
      attempt(trouble, "The plants could not be listed", load);
      filters.scrollIntoView({ block: "nearest" });
    };
    return el("a", { href, onclick, ...attributes }, content);
  }

  function drawFilters() {
    const counts = { ...batch.review, all: batch.total ?? 0 };
    for (const each of filterLinks) {
      each.lastChild.textContent = number(counts[each.dataset.key]);
      each.ariaCurrent = each.dataset.key === place.show ? "true" : null;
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
        return [key, earlier.get(key) ?? plantRow(plant, href, signal)];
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
    const { show, after } = place;
    if (nextCursor) pagesBefore.set(`${show} ${nextCursor}`, place);
    const before = pagesBefore.get(`${show} ${after}`);
    const step = (label, target, key) => link(label, target, { class: "button", "data-key": key });
    redraw(
      pager,
      after && step(before ? "← Previous" : "← First page", before ?? { show }, "back"),
      nextCursor && step(`Next ${PAGE_SIZE} →`, { show, after: nextCursor }, "on"),
    );
  }

  async function update(latest) {
    batch = latest;
    const progress = JSON.stringify([batch.status, batch.total, batch.done, batch.review]);
    if (progress === drawnProgress) return;
    drawFilters();
    await load();
    drawnProgress = progress;
  }

  return { element, update };
}

function emptyWords(batch, { show, after }) {
  if (after) return "No more plants here.";
  if (isAtWork(batch)) return "None so far.";
  return show === "needs_review" ? "Nothing is left to review." : "No plants here.";
}
