// What there is to show of each species that a result names.

import { checklistLink } from "../checklists/choice.js";
import { get } from "../shared/api.js";
import { mayCurate } from "../shared/caller.js";
import { el, redraw } from "../shared/dom.js";
import { knownSpeciesLink } from "../shared/models.js";
import { figures, ownPictures, referencePictures } from "../shared/references.js";
import { PLANTS } from "./requests.js";

const PICTURES_SHOWN = 4;
const SPECIMENS_SHOWN = 2;
const NEIGHBOURS = 30;

/** In words, the species that a result's set was cut among. */
export function eligibleSpecies({ checklist }, model) {
  if (!checklist) return knownSpeciesLink(model);
  return ["the species of ", checklistLink(checklist, model.id), " that the model knows"];
}

export function speciesLookup(model, signal) {
  const known = new Map(model.species.map((species) => [species.name, species]));
  const galleries = new Map();
  let shown = {};
  let neighbours = null;

  /** Under the name that the client's taxonomy gives it, if that is another. */
  function species({ species: name, model_species: original, family, ...candidate }) {
    const { common_name, common_name_language } = candidate;
    const own = known.get(original ?? name);
    // The authors are those of the model's name.
    const authorship = original ? null : own.authorship;
    return { ...own, name, family, common_name, common_name_language, authorship };
  }

  /** Made once for a plant's images, so that cutting the set again does not reload its pictures. */
  function gallery(species, plant) {
    if (plant.id !== shown.id || plant.revision !== shown.revision) {
      galleries.clear();
      neighbours = null;
    }
    shown = plant;
    if (!galleries.has(species.name)) galleries.set(species.name, newGallery(species));
    return galleries.get(species.name);
  }

  function newGallery(species) {
    const element = el("div.gallery.slot");
    const references = referencePictures(species);
    const draw = (specimens) => {
      const photos = references.filter(({ isOutline }) => !isOutline);
      const outlines = references.filter(({ isOutline }) => isOutline);
      const pictures = [...photos, ...specimens, ...outlines].slice(0, PICTURES_SHOWN);
      redraw(element, figures(species.name, pictures, () => ownPictures(shown), signal));
    };
    draw([]);
    (neighbours ??= namedNeighbours(shown, signal)).then((plants) => {
      const same = plants.filter(({ name }) => name === species.name);
      if (same.length) draw(same.slice(0, SPECIMENS_SHOWN).map(specimenPicture));
    });
    return element;
  }

  return { species, gallery };
}

/** The client's look-alikes that a person has named. The cards can do without them. */
async function namedNeighbours({ id }, signal) {
  if (!mayCurate()) return [];
  const none = () => ({ items: [], names: [] });
  const { items, names } = await get(`${PLANTS}/${id}/similar`, { limit: NEIGHBOURS }, signal).catch(
    none,
  );
  const found = [...items, ...names.map(({ nearest }) => nearest)];
  const named = found.filter(({ determined, thumbnail_url }) => determined && thumbnail_url);
  return [...new Map(named.map((plant) => [plant.id, plant])).values()];
}

function specimenPicture({ name, thumbnail_url: url, external_id, filename }) {
  return { url, alt: `Your own ${name}`, note: () => `Yours: ${external_id ?? filename}` };
}
