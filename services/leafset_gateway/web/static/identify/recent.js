// The latest identifications outside collections, to pick one up again.

import { get } from "../shared/api.js";
import { el } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { thumbnail } from "../shared/pictures.js";
import { address } from "../shared/router.js";
import { plantName, when } from "../shared/wording.js";
import { PLANTS } from "./requests.js";
import { standing } from "./standing.js";

const SHOWN = 6;

export function recentPlants(signal) {
  const section = el("section.stack.slot");
  attempt(section, "Recent plants could not be listed", async () => {
    const { items } = await get(PLANTS, { limit: SHOWN, in_batch: false }, signal).catch((error) => {
      // A key that may only identify has no list.
      if (error.status === 403) return { items: [] };
      throw error;
    });
    if (!items.length) return;
    section.append(
      el("h2", "Recent"),
      el(
        "ul.recent",
        items.map((plant) => entry(plant, signal)),
      ),
    );
  });
  return section;
}

function entry(plant, signal) {
  return el(
    "li",
    el(
      "a",
      { href: address(`/plants/${plant.id}`) },
      thumbnail(plant.leaves[0].thumbnail_url, "", signal),
      el(
        "span.lines",
        el("span", standing(plant)),
        el("small.quiet", plantName(plant)),
        el("small.quiet", when(plant.created_at)),
      ),
    ),
  );
}
