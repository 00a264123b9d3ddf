// Pictures to compare a plant with. A reference photo is never shown without its credit and licence.

import { mayCurate } from "./caller.js";
import { button, el } from "./dom.js";
import { thumbnail } from "./pictures.js";
import { openViewer, startingAt } from "./viewer.js";
import { taxon } from "./wording.js";

/** The files that this tab sent, by plant. A key that can only identify cannot fetch its own pictures. */
export const sentImages = new Map();

export function ownPictures({ id, leaves }) {
  const pictures = mayCurate()
    ? leaves.map((leaf) => ({ ...leaf, url: leaf.thumbnail_url, sharper: leaf.image_url }))
    : (sentImages.get(id) ?? []).map((file) => ({ url: file, filename: file.name }));
  const shown = pictures.filter(({ error }) => !error || error.code === "marks_needed");
  return shown.map((each) => ({ ...each, caption: ["This plant: ", each.filename] }));
}

/** The model's photos of a species, or else its outlines. `note()` is what must go with each. */
export function referencePictures(species) {
  const { name, pictures, outlines, picture_credits: credits } = species;
  if (pictures.length) {
    const alt = `A reference photo of ${name}`;
    return pictures.map((url, index) => ({ url, alt, note: () => credit(credits[index] ?? {}) }));
  }
  const alt = `A typical outline of ${name}`;
  return outlines.map((url) => ({ url, alt, isOutline: true, note: () => "Typical outline" }));
}

/** Small pictures of one species. Each enlarges beside those that `own()` gives. */
export function figures(name, pictures, own, signal) {
  const enlarge = (index) => {
    const captioned = pictures.map((each) => ({
      ...each,
      caption: [taxon(name), " ", el("small.quiet", each.note())],
    }));
    openViewer(own(), startingAt(captioned, index), signal);
  };
  return pictures.map(({ url, alt, note, isOutline }, index) =>
    el(
      isOutline ? "figure.drawn" : "figure",
      enlarger(thumbnail(url, alt, signal), alt, () => enlarge(index)),
      el("figcaption.credit", note()),
    ),
  );
}

export function enlarger(content, what, enlarge) {
  return button(content, enlarge, { class: "enlarger", "aria-label": `Enlarge: ${what}` });
}

function credit({ credit: author, licence, licence_url: href }) {
  // A model file can come from anyone, so only a web address becomes a link.
  const terms = /^https?:\/\//.test(href)
    ? el("a", { href, target: "_blank", rel: "noreferrer license" }, licence)
    : licence;
  return [author, Boolean(author && licence) && ", ", terms];
}
