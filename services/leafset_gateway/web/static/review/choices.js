// What a reviewer sees of one plant, and the answers that they can give, each with its key.

import { candidateCard } from "../identify/cards.js";
import { button, el } from "../shared/dom.js";
import { thumbnail } from "../shared/pictures.js";
import { ownPictures } from "../shared/references.js";
import { shares } from "../shared/shares.js";
import { openViewer, startingAt } from "../shared/viewer.js";
import { counted, rankedTaxon, taxon } from "../shared/wording.js";
import { cardPicture } from "./tiles.js";

const DIGITS = 9;
const PICTURES_SHOWN = 4;
const NEIGHBOURS = 5;
const SIGNS = { ArrowLeft: "←", ArrowRight: "→" };

/** The screen presses it when `key` is pressed. */
export function keyButton(label, key, onclick, attributes) {
  const sign = el("kbd.pointer-only", { "aria-hidden": "true" }, SIGNS[key] ?? key);
  return button([sign, el("span", label)], onclick, { "aria-keyshortcuts": key, ...attributes });
}

export function plantPictures(plant, signal) {
  const pictures = ownPictures(plant);
  const more = pictures.length - PICTURES_SHOWN;
  const enlarging = ({ url }, at) =>
    button(thumbnail(url, "", signal), () => openViewer(startingAt(pictures, at), [], signal), {
      "aria-label": `Enlarge image ${at + 1}`,
      "aria-keyshortcuts": at === 0 && "+",
    });
  return [
    el("div.own-pictures", pictures.slice(0, PICTURES_SHOWN).map(enlarging)),
    more > 0 && el("p.quiet", `Enlarge one to see ${counted(more, "more image")}.`),
  ];
}

/** `form` is hidden until it is asked for. */
export function otherAnswers({ label, result }, answer, form) {
  const higher = result?.decision === "review" && result.accepted_taxon;
  const confirmLabel = () => answer({ label_is_right: true });
  const type = () => {
    form.hidden = false;
    form.querySelector("input").focus();
  };
  return el(
    "div.row.answers",
    label && keyButton(["The label is right: ", taxon(label)], "L", confirmLabel),
    higher && keyButton(["Only ", rankedTaxon(higher)], "G", () => answer({ species: higher.name })),
    keyButton("Another name…", "N", type),
    result && keyButton("None of these", "X", () => answer({ species: null })),
  );
}

/** The model's, after the name of the plant's nearest named look-alike if the model lacks that. */
export function candidates(plant, similar, lookup, answer, signal) {
  const { result } = plant;
  if (!result) return null;
  const onPick = (species) => answer({ species });
  const entries = [result.unlisted_species, ...shares(result).listed].filter((x) => x?.species);
  const cards = entries
    .slice(0, DIGITS)
    .map((entry, at) => candidateCard(entry, { plant, lookup, onPick, hotkey: String(at + 1) }));
  const named = similar
    .slice(0, NEIGHBOURS)
    .filter(({ name, determined, label_agrees }) => name && (determined || label_agrees));
  const isNew = named.length > 0 && !entries.some(({ species }) => species === named[0].name);
  return [
    isNew && lookAlikes(plant, named, onPick, signal),
    el("ol.cards", cards),
    entries.length > DIGITS && el("p.quiet", `And ${entries.length - DIGITS} more, under Details.`),
  ];
}

function lookAlikes(plant, named, onPick, signal) {
  const [{ name }] = named;
  const pictures = named
    .filter((card) => card.name === name)
    .map(cardPicture);
  const compare = () => openViewer(ownPictures(plant), pictures, signal);
  return el(
    "div.named-alike",
    button(
      pictures.slice(0, 3).map(({ url }) => thumbnail(url, "", signal)),
      compare,
      { "aria-label": `Compare with your specimens of ${name}` },
    ),
    keyButton(["Same as these of yours: ", taxon(name)], "S", () => onPick(name)),
  );
}
