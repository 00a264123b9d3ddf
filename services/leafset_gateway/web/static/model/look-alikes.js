// One species, above those that the model finds most like it.

import { el } from "../shared/dom.js";
import { gbifLink } from "../shared/models.js";
import { figures, referencePictures } from "../shared/references.js";
import { address } from "../shared/router.js";
import { counted, speciesNames, taxon } from "../shared/wording.js";
import { speciesAddress } from "./species.js";

const LOOK_ALIKES = 4;

/** `q` is the search to go back to. */
export function speciesView(species, model, q, signal) {
  const own = () =>
    referencePictures(species).map(({ url, note }) => ({
      url,
      caption: [taxon(species.name), " ", el("small.quiet", note())],
    }));
  const gallery = (shown, beside) =>
    el("div.gallery.slot", figures(shown.name, referencePictures(shown), beside, signal));
  const card = (other) => {
    const link = el("a", { href: speciesAddress(model, other, q) }, speciesNames(other));
    return el("li.card", el("div.naming", el("h3", link)), gallery(other, own));
  };
  const details = [species.authorship, species.family, learnedFrom(species)].filter(Boolean);
  return el(
    "div.stack.narrow",
    el("p", el("a", { href: address(`/model/${model.id}`, { q }) }, "← All species")),
    el("h1", speciesNames(species)),
    el("p.quiet", `${details.join(" · ")} · `, gbifLink(species)),
    el("div", gallery(species, () => [])),
    el("h2", "Look-alikes"),
    el("ul.cards.look-alikes", lookAlikes(species, model).map(card)),
  );
}

function learnedFrom({ plants, leaves }) {
  if (!leaves) return "known by name only";
  return `learned from ${counted(leaves, "image")} of ${counted(plants, "plant")}`;
}

/** Those whose branches of the model's tree join its own first. */
function lookAlikes(wanted, { species, tree: { merges } }) {
  const count = species.length;
  const members = (node) => (node < count ? [species[node]] : merges[node - count].flatMap(members));
  const found = [];
  let branch = species.indexOf(wanted);
  for (const [step, pair] of merges.entries()) {
    if (!pair.includes(branch) || found.length >= LOOK_ALIKES) continue;
    found.push(...members(pair.find((node) => node !== branch)));
    branch = count + step;
  }
  return found.slice(0, LOOK_ALIKES);
}
