// The confidence set as cards, one for each species. Picking a card determines the plant.

import { button, el, redraw } from "../shared/dom.js";
import { gbifLink } from "../shared/models.js";
import { thumbnail } from "../shared/pictures.js";
import { chance, taxon } from "../shared/wording.js";

const SHOWN_AT_FIRST = 8;
const PICTURES_SHOWN = 3;

export function speciesCards(model, determine, signal) {
  const known = new Map(model.species.map((species) => [species.name, species]));
  const galleries = new Map();
  const element = el("div.stack.slot");
  let showAll = false;

  /** Made once, so that cutting the set again does not reload its pictures. */
  function gallery({ name, pictures }) {
    if (!pictures.length) return null;
    if (!galleries.has(name)) {
      const shown = pictures.slice(0, PICTURES_SHOWN);
      const alt = `A training leaf of ${name}`;
      galleries.set(
        name,
        el(
          "div.gallery",
          shown.map((url) => thumbnail(url, alt, signal)),
        ),
      );
    }
    return galleries.get(name);
  }

  function card({ species: name, probability }, chosen) {
    const species = known.get(name);
    const details = [species.common_name, species.family].filter(Boolean);
    return el(
      chosen ? "li.card.chosen" : "li.card",
      el(
        "div.naming",
        el("h3", taxon(name), species.authorship && el("small", ` ${species.authorship}`)),
        el(
          "p.quiet",
          details.map((detail) => `${detail} · `),
          gbifLink(species),
        ),
      ),
      el("p.chance", el("span.unseen", "Probability "), chance(probability)),
      gallery(species),
      el("span.meter", { "--share": probability }),
      button(chosen ? "✓ Picked" : "Pick", () => determine(name), {
        class: chosen ? "pick primary" : "pick",
        "aria-label": `${chosen ? "Picked" : "Pick"} ${name}`,
        "data-key": name,
      }),
    );
  }

  function draw(plant) {
    if (!plant.result) return redraw(element);
    const { confidence_set: set, unfamiliar } = plant.result;
    const picked = plant.determination?.species;
    const shown = set.filter(
      (candidate, rank) => showAll || rank < SHOWN_AT_FIRST || candidate.species === picked,
    );
    const hidden = set.find((candidate) => !shown.includes(candidate));
    const reveal = () => {
      showAll = true;
      draw(plant);
    };
    redraw(
      element,
      el(
        unfamiliar ? "ol.cards.guesses" : "ol.cards",
        shown.map((candidate) => card(candidate, candidate.species === picked)),
      ),
      // With this key, the focus goes on to the first card that was hidden.
      hidden && button(`Show all ${set.length} candidates`, reveal, { "data-key": hidden.species }),
    );
  }

  return { element, draw };
}
