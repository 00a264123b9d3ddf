// The address holds the page's state, so reloads, links and the back button all work.

import { withQuery } from "./api.js";
import { identifyCaller } from "./caller.js";
import { el, redraw } from "./dom.js";
import { failure, working } from "./notices.js";

const main = document.querySelector("main");

export function address(path, query = {}) {
  return `#${withQuery(path, query)}`;
}

export function go(hash) {
  location.hash = hash;
}

/** Builds the view again, or another in its place, from what the service has now. */
export function reopen(hash = location.hash) {
  history.replaceState(null, "", hash);
  dispatchEvent(new Event("hashchange"));
}

/** Changes part of the query, with no new view and no new history entry. */
export function amendAddress(changes) {
  const { path, query } = current();
  history.replaceState(null, "", address(path, { ...query, ...changes }));
}

/** A route's `show({id, query, signal})` gives its content. `signal` aborts on leaving. */
export function startRouter(routes) {
  let visit;

  async function open(moveFocus) {
    visit?.abort();
    const { signal } = (visit = new AbortController());
    const { path, query } = current();
    const route = routes.find((each) => each.path.test(path));
    markPlace(route?.section, path);
    redraw(main, working("Loading…"));
    let content;
    try {
      await identifyCaller(signal);
      content = route ? await route.show({ id: path.match(route.path)[1], query, signal }) : lost();
    } catch (error) {
      content = [
        el("h1", "This could not be shown"),
        failure("Loading failed", error, () => open(true)),
      ];
    }
    if (signal.aborted) return;
    redraw(main, content);
    const heading = main.querySelector("h1");
    document.title = `${heading.textContent} · Leafset`;
    heading.tabIndex = -1;
    if (moveFocus) heading.focus();
    if (query.at) document.getElementById(query.at)?.scrollIntoView();
  }

  addEventListener("hashchange", () => open(true));
  open(false);
}

function markPlace(section, path) {
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === section ? "true" : null;
  }
  for (const tabs of document.querySelectorAll("[data-tabs]")) {
    tabs.hidden = tabs.dataset.tabs !== section;
    for (const tab of tabs.children) {
      tab.ariaCurrent = `#${path}`.startsWith(tab.hash) ? "page" : null;
    }
  }
}

function current() {
  const [path, search] = location.hash.slice(1).split("?");
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(search)) };
}

function lost() {
  return [el("h1", "There is no such page"), el("a", { href: "#/" }, "Identify a plant")];
}
