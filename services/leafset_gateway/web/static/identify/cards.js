// The confidence set as cards, and under them what is left outside it. Together they make 100%.

import { mayCurate } from "../shared/caller.js";
import { button, el, redraw } from "../shared/dom.js";
import { gbifLink } from "../shared/models.js";
import { nouns } from "../shared/organs.js";
import { shareWords, shares, total } from "../shared/shares.js";
import { counted, taxon } from "../shared/wording.js";
import { eligibleSpecies } from "./species.js";

const SHOWN_AT_FIRST = 8;
const UNLIKELY = 0.1;
// What the probabilities of a set that holds every listed species may leave over.
const ROUNDING = 1e-4;

export function speciesCards(model, lookup, determine) {
  const element = el("div.stack.close.slot");
  let showAll = false;

  function card(entry, chosen) {
    const name = entry.species;
    const species = lookup.species(entry);
    const details = [
      species.common_name,
      species.family,
      species.plants < 2 && (species.leaves === 0 ? "known by name only" : "one training plant"),
    ];
    return el(
      chosen ? "li.card.chosen" : "li.card",
      el(
        "div.naming",
        el("h3", taxon(name), species.authorship && el("small", ` ${species.authorship}`)),
        el(
          "p.quiet",
          details.filter(Boolean).map((detail) => `${detail} · `),
          gbifLink(species),
        ),
      ),
      belief(entry),
      lookup.gallery(species),
      mayCurate() &&
        button(chosen ? "✓ Picked" : "Pick", () => determine({ species: name }), {
          class: chosen ? "pick primary" : "pick",
          "aria-label": `${chosen ? "Picked" : "Pick"} ${name}`,
          "data-key": name,
        }),
    );
  }

  function draw(plant) {
    if (!plant.result) return redraw(element);
    const { confidence_set: set, unfamiliar, checklist } = plant.result;
    const { listed, other, rest } = shares(plant.result);
    const picked = plant.determination?.species;
    const shown = listed.filter(
      ({ species }, rank) => showAll || rank < SHOWN_AT_FIRST || !species || species === picked,
    );
    const hidden = listed.filter((entry) => !shown.includes(entry));
    const reveal = () => {
      showAll = true;
      draw(plant);
    };
    const outside = model.species_count - set.length;
    const restWords = checklist
      ? rest.probability > ROUNDING && "the other listed species"
      : outside > 0 && `the ${outside > 1 ? `${outside} ` : ""}other known species`;
    const otherWords = checklist ? "the checklist or the model" : "the model";
    redraw(
      element,
      el(
        unfamiliar ? "ol.cards.guesses" : "ol.cards",
        shown.map((entry) =>
          entry.species
            ? card(entry, entry.species === picked)
            : otherCard(entry, plant.result, model),
        ),
      ),
      el(
        "ul.remainder",
        hidden.length > 0 &&
          remainder(total(hidden), [
            `${counted(hidden.length, "more candidate")} `,
            // With this key, the focus goes on to the first card that was hidden.
            button(`Show all ${set.length} candidates`, reveal, {
              class: "link",
              "data-key": hidden[0].species,
            }),
          ]),
        other && remainder(other.percentage, `Outside the set: a species that ${otherWords} lacks`),
        restWords && remainder(rest.percentage, `Outside the set: ${restWords}`),
      ),
    );
  }

  return { element, draw };
}

function otherCard(entry, result, model) {
  const { one, many } = nouns(model);
  const doubt = entry.probability < UNLIKELY ? "Unlikely, but not ruled out at this level. " : "";
  const advice = mayCurate()
    ? `Add another ${one}, or look the plant up in a flora and name it yourself.`
    : `Try again with more ${many}, or look the plant up in a flora.`;
  return el(
    "li.card.other",
    el(
      "div.naming",
      el("h3", "Another species"),
      el(
        "p.quiet",
        "One that is not among ",
        eligibleSpecies(result, model),
        `. ${doubt}${advice}`,
      ),
    ),
    belief(entry),
  );
}

function belief({ probability, percentage }) {
  return [
    el("p.chance", el("span.unseen", "Probability "), shareWords(percentage)),
    el("span.meter", { "--share": probability }),
  ];
}

function remainder(percentage, words) {
  return el("li", el("span", words), el("span.chance", shareWords(percentage)));
}
