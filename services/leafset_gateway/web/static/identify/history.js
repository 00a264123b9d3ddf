// Earlier plants: the latest few on the first view, and all of them with a search.

import { getPage } from "../shared/api.js";
import { BLIND } from "../shared/blind.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { thumbnail } from "../shared/pictures.js";
import { address, amendAddress } from "../shared/router.js";
import { searchField } from "../shared/search.js";
import { counted, plantName, when } from "../shared/wording.js";
import { erasurePanel } from "./erasure.js";
import { PLANTS } from "./requests.js";
import { standing } from "./standing.js";

const RECENT = 6;
const PAGE_SIZE = 24;

export function recentPlants(signal) {
  const section = el("section.stack.slot");
  attempt(section, "Recent plants could not be listed", async () => {
    const { items } = await getPage(PLANTS, { limit: RECENT, in_batch: false, ...BLIND }, signal);
    if (!items.length) return;
    section.append(
      el("div.titlebar", el("h2", "Recent"), el("a", { href: "#/history" }, "All your plants")),
      el(
        "ul.tiles.recent",
        items.map((plant) => entry(plant, null, signal)),
      ),
    );
  });
  return section;
}

export async function showHistory({ query, signal }) {
  const tally = el("p.quiet", { role: "status" });
  const list = el("ul.tiles.recent");
  const more = el("div.slot");
  const { observer } = query;
  let wanted = query.q;

  async function load(q, cursor, stop) {
    // A collection would bury the rest, so its plants are listed only when searched for.
    const which = q || observer ? { q: q || null, observer } : { in_batch: false };
    const { items, next_cursor } = await getPage(
      PLANTS,
      { ...which, ...BLIND, cursor, limit: PAGE_SIZE },
      stop,
    );
    // An earlier search may answer after a later one.
    if (q !== wanted) return;
    const entries = items.map((plant) => entry(plant, q, signal));
    if (cursor) list.append(...entries);
    else redraw(list, entries);
    if (cursor) entries[0]?.firstChild.focus();
    tally.textContent = tallyWords(q, observer, list.childElementCount, next_cursor);
    const older = button("Show older ones", () => show(q, next_cursor, stop));
    redraw(more, next_cursor && older);
  }

  const show = (...page) => attempt(more, "The plants could not be listed", () => load(...page));
  const search = (q, stop) => {
    wanted = q;
    amendAddress({ q: q || null });
    show(q, null, stop);
  };
  const label = "Find by file name, catalogue number or species";
  await load(query.q, null, signal);
  return el(
    "div.stack",
    el("h1", observer ? `Plants of ${observer}` : "Your plants"),
    observer && erasurePanel(observer, () => show(wanted, null, signal)),
    searchField(label, query.q, search, signal).element,
    tally,
    list,
    more,
  );
}

function tallyWords(q, observer, count, hasMore) {
  const plants = `${hasMore ? "The latest " : ""}${counted(count, "plant")}`;
  if (q) return count ? `${plants} with “${q}”.` : `No plant has “${q}”.`;
  if (observer) return count ? `${plants}.` : "No plants.";
  return `${count ? plants : "No plants yet"}. A search also finds those in collections.`;
}

function entry(plant, q, signal) {
  const href = plant.batch_id
    ? address(`/collections/${plant.batch_id}/plants/${plant.id}`, { show: "all", q })
    : address(`/plants/${plant.id}`);
  return el(
    "li",
    el(
      "a",
      { href },
      thumbnail(plant.leaves[0].thumbnail_url, "", signal),
      el(
        "span.lines",
        el("span", standing(plant)),
        el("small.quiet", plantName(plant), plant.batch_id && ", in a collection"),
        el("small.quiet", when(plant.created_at)),
      ),
    ),
  );
}
