// A model's species as pictures, with a search that says plainly when a name is not among them.

import { button, el, redraw } from "../shared/dom.js";
import { findSpecies } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { thumbnail } from "../shared/pictures.js";
import { referencePictures } from "../shared/references.js";
import { address, amendAddress } from "../shared/router.js";
import { searchField } from "../shared/search.js";
import { number, speciesNames, taxon } from "../shared/wording.js";

const MOST_FOUND = 1000;
const AT_FIRST = 21;
const AT_A_TIME = 210;

/** `choice` is the control that chooses another model. */
export function speciesSearch(model, firstText, choice, signal) {
  const known = new Map(model.species.map((species) => [species.name, species]));
  const [list, more, trouble] = [el("ul.tiles.species"), el("div.slot"), el("div.slot")];
  const finding = el("p.finding.slot", { role: "status" });

  function append(names, count, q) {
    const tiles = names.slice(0, count).map((name) => tile(known.get(name), model, q, signal));
    const rest = names.slice(count);
    const showMore = () => append(rest, AT_A_TIME, q)[0].firstChild.focus();
    const label = `Show ${number(Math.min(rest.length, AT_A_TIME))} more`;
    list.append(...tiles);
    redraw(more, rest.length > 0 && button(label, showMore));
    return tiles;
  }

  const find = (text, stop) =>
    attempt(trouble, "The search failed", async () => {
      const found = await findSpecies(model, text, MOST_FOUND, stop);
      redraw(list);
      append(text ? found.items.map(({ name }) => name) : [...known.keys()], AT_FIRST, text || null);
      redraw(finding, Boolean(text) && findingWords(text, found, known.size));
    });

  function search(text, stop) {
    amendAddress({ q: text || null });
    find(text, stop);
  }

  find(firstText, signal);
  const field = searchField("Find by name or family", firstText, search, signal).element;
  return [el("div.row.species-search", field, choice), finding, trouble, list, more];
}

export function speciesAddress(model, { name }, q) {
  return address(`/model/${model.id}`, { species: name, q });
}

function tile(species, model, q, signal) {
  const [picture] = referencePictures(species);
  return el(
    "li",
    el(
      "a",
      { href: speciesAddress(model, species, q) },
      picture && thumbnail(picture.url, "", signal),
      el("span", speciesNames(species)),
    ),
    picture && !picture.isOutline && el("small.credit", picture.note()),
  );
}

function findingWords(text, { match, items }, speciesCount) {
  const kinds = new Set(items.map(({ kind }) => kind));
  if (match) {
    const shown = items.find(({ name }) => name === match)?.accepted_name ?? match;
    const name = shown === match ? taxon(match) : [taxon(shown), " as ", taxon(match)];
    return ["The model knows ", name, "."];
  }
  if (kinds.has("partial")) return `${number(items.length)} of ${number(speciesCount)} species.`;
  const unknown = el("strong", `The model does not know “${text}”.`);
  if (kinds.has("similar")) return [unknown, " These are spelt alike, or related:"];
  if (kinds.has("relative"))
    return [unknown, " It knows these relatives, and may take it for one:"];
  return [unknown, " It may be here under another name: try the genus or the family."];
}
