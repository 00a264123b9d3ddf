// The candidates as cards, and under them what is left outside the set. Together they make 100%.

import { mayCurate } from "../shared/caller.js";
import { button, el, redraw } from "../shared/dom.js";
import { gbifLink } from "../shared/models.js";
import { shareWords, shares, total } from "../shared/shares.js";
import { counted, speciesNames, taxon } from "../shared/wording.js";
import { eligibleSpecies } from "./species.js";

const LONGEST_UNFOLDED = 5;
const ROWS_AT_FIRST = 7;
// What the probabilities of a set that holds every listed species may leave over.
const ROUNDING = 1e-4;

/** `hotkey` is only shown. An entry with no `percentage` is not in the set. */
export function candidateCard(entry, { plant, lookup, onPick, hotkey }) {
  const species = lookup.species(entry);
  const { name, family, plants, leaves } = species;
  const chosen = name === plant.determination?.species;
  const thin = plants < 2 && (leaves === 0 ? "known by name only" : "one training plant");
  const details = [family, thin].filter(Boolean).map((detail) => `${detail} · `);
  const key = hotkey && el("kbd", hotkey);
  return el(
    chosen ? "li.card.chosen" : "li.card",
    el("div.naming", el("h3", speciesNames(species)), el("p.quiet", details, gbifLink(species))),
    entry.percentage !== undefined && belief(entry),
    mayCurate() &&
      button([key, chosen ? "✓ Picked" : "Pick"], () => onPick(name), {
        class: chosen ? "pick primary" : "pick",
        "aria-label": `${chosen ? "Picked" : "Pick"} ${name}`,
        "aria-keyshortcuts": hotkey,
        "data-key": name,
      }),
    lookup.gallery(species, plant),
  );
}

export function speciesCards(model, lookup, determine) {
  const element = el("div.stack.close.slot");
  const opened = new Set();
  const onPick = (species) => determine({ species });
  let plant;

  function row(entries) {
    const [first] = entries;
    if (!first.species) return otherCard(first, plant.result, model);
    if (entries.length === 1) return candidateCard(first, { plant, lookup, onPick });
    const genus = genusOf(first);
    const title = [taxon(genus), `: ${counted(entries.length, "species", "species")}`];
    return fold(genus, title, entries.map((entry) => [entry]));
  }

  /** Its cards are made when it opens, as a set may hold hundreds. */
  function fold(key, title, rows) {
    const list = el("ol.cards");
    const open = opened.has(key) || rows.flat().some(isPicked);
    const fill = () => list.hasChildNodes() || redraw(list, rows.map(row));
    const ontoggle = ({ target }) => {
      if (!target.open) return opened.delete(key);
      opened.add(key);
      fill();
    };
    if (open) fill();
    const share = el("span.chance", shareWords(total(rows.flat())));
    return el("li.fold", el("details", { open, ontoggle }, el("summary", title, share), list));
  }

  function isPicked({ species }) {
    return species && species === plant.determination?.species;
  }

  function draw(latest) {
    plant = latest;
    if (!plant.result) return redraw(element);
    const { confidence_set: set, unfamiliar, checklist, unlisted_species } = plant.result;
    const { listed, other, rest } = shares(plant.result);
    const rows = set.length > LONGEST_UNFOLDED ? byGenus(listed) : listed.map((entry) => [entry]);
    const later = rows.slice(ROWS_AT_FIRST).filter(([{ species }]) => species);
    const outside = model.species_count - set.length;
    const restWords = checklist
      ? rest.probability > ROUNDING && "the other listed species"
      : outside > 0 && `the ${outside > 1 ? `${outside} ` : ""}other known species`;
    const otherWords = checklist ? "the checklist or the model" : "the model";
    redraw(
      element,
      unlisted_species && el("ul.unlisted", row([unlisted_species])),
      unlisted_species && el("p.quiet", "The nearest on the checklist:"),
      el(
        unfamiliar ? "ol.cards.guesses" : "ol.cards",
        rows.filter((each) => !later.includes(each)).map(row),
        later.length > 0 && fold("", counted(later.flat().length, "more candidate"), later),
      ),
      el(
        "ul.remainder",
        other && remainder(other.percentage, `Unlikely: a species that ${otherWords} lacks`),
        restWords && remainder(rest.percentage, `Unlikely: ${restWords}`),
      ),
    );
  }

  return { element, draw };
}

/** The likeliest species keeps a card of its own. */
function byGenus(listed) {
  const first = listed.find(({ species }) => species);
  const key = (entry) => (entry === first || !entry.species ? entry : genusOf(entry));
  return [...Map.groupBy(listed, key).values()];
}

function genusOf({ species }) {
  return species.replace(/^[×x] /, "").split(" ")[0];
}

function otherCard(entry, result, model) {
  const words = ["One that is not among ", eligibleSpecies(result, model), "."];
  return el(
    "li.card.other",
    el("div.naming", el("h3", "Another species"), el("p.quiet", words)),
    belief(entry),
  );
}

function belief({ probability, percentage }) {
  const words = [el("span.unseen", "Probability "), shareWords(percentage)];
  return el("p.chance", { "--share": probability }, words);
}

function remainder(percentage, words) {
  return el("li", el("span", words), el("span.chance", shareWords(percentage)));
}
