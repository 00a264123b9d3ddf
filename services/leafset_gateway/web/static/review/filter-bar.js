// Above the grid: the filters with their counts, the reasons for review, and a search.

import { riskOf } from "../shared/cut.js";
import { el, redraw } from "../shared/dom.js";
import { withNouns } from "../shared/organs.js";
import { amendAddress } from "../shared/router.js";
import { searchField } from "../shared/search.js";
import { number } from "../shared/wording.js";
import { FILTERS, NARROWING, countIn, gridAddress, placeIn } from "./filters.js";

/** Calls `onMove()` when `place()` has changed. */
export function filterBar(batchId, model, query, onMove, signal) {
  let place = placeIn({ ...query, group: null, status: null });
  let batch;
  const links = Object.entries(FILTERS).map(([show, { label }]) =>
    link([`${label} `, el("b")], { show }, { "data-key": show }),
  );
  const filters = el("nav.filters", { "aria-label": "Filters" }, links);
  const reasons = el("select", { "aria-label": "Reason for review", onchange: narrow });
  const search = searchField(null, place.q, find, signal);
  search.input.placeholder = search.input.ariaLabel = "Find a number, file or species";
  const narrowing = el("div.field", reasons);
  const element = el("div.filter-bar", filters, narrowing, search.element);

  function hrefOf(target) {
    return gridAddress(batchId, { ...target, ...riskOf(place) });
  }

  /** Moves within the grid with a history entry, but without building the view again. */
  function link(content, target, attributes) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", hrefOf(target));
      search.input.value = "";
      moveTo(target);
      filters.scrollIntoView({ block: "nearest" });
    };
    return el("a", { href: hrefOf(target), onclick, ...attributes }, content);
  }

  function moveTo(target) {
    place = { ...target, ...riskOf(place) };
    history.replaceState(null, "", hrefOf(target));
    draw(batch);
    onMove();
  }

  function narrow() {
    moveTo({ show: "needs_review", reason: reasons.value || null });
  }

  /** Among all plants, so that no filter hides the one that is looked for. */
  function find(text) {
    if (text || place.q) moveTo({ show: "all", q: text || null });
  }

  function recut(risk) {
    place = { ...place, ...risk };
    amendAddress(risk);
  }

  function draw(latest) {
    batch = latest;
    for (const each of links) {
      const show = each.dataset.key;
      const count = countIn(batch, { show });
      each.href = hrefOf({ show });
      each.lastChild.textContent = number(count);
      each.ariaCurrent = show === place.show ? "true" : null;
      each.hidden = show === "failed" && !count && !each.ariaCurrent;
    }
    const found = NARROWING.filter(({ name }) => batch.review[name] || name === place.reason);
    const option = ({ name, title }) =>
      el("option", { value: name }, `${withNouns(title, model)} (${number(batch.review[name])})`);
    // Drawing again would close the list while it is open.
    if (document.activeElement !== reasons) {
      redraw(reasons, el("option", { value: "" }, "For any reason"), found.map(option));
      reasons.value = place.reason ?? "";
    }
    narrowing.hidden = place.show !== "needs_review" || !found.length;
  }

  const focus = () => filters.querySelector("[aria-current]").focus();
  return { element, place: () => place, draw, link, recut, focus };
}
