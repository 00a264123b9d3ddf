// Plants as pictures in a grid. A grid is one stop for Tab, and the arrow keys move within it.

import { needsMarks } from "../identify/marks-advice.js";
import { REASONS } from "../review-reasons.js";
import { button, el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { withNouns } from "../shared/organs.js";
import { thumbnail } from "../shared/pictures.js";
import { shares } from "../shared/shares.js";
import { taxon } from "../shared/wording.js";

// A tile's names say as much as these reasons would.
const EVIDENT = ["several_species", "not_accepted", "other_species", "label_disagrees", "failed"];

/** Gives `picture(url)`, which keeps what it has made, so that drawing again loads nothing. */
export function pictureStore(signal) {
  const made = new Map();
  return (url) => {
    if (!url) return el("span.thumbnail");
    if (!made.has(url)) made.set(url, thumbnail(url, "", signal));
    return made.get(url);
  };
}

export function tileGrid(label) {
  const grid = el("ul.plant-tiles", { "aria-label": label, onkeydown, onfocusin });

  function onkeydown(event) {
    const from = event.target.closest("li");
    const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (step) {
      const position = [...grid.children].indexOf(from) + step;
      stopOf(grid.children[Math.min(position, grid.children.length - 1)] ?? from).focus();
    } else if (event.key === "+") from.querySelector(".enlarge")?.click();
    else if (event.key === "Enter" && event.target.type === "checkbox") {
      from.querySelector("a").click();
    } else return;
    event.preventDefault();
  }

  function onfocusin({ target }) {
    for (const earlier of grid.querySelectorAll('[tabindex="0"]')) earlier.tabIndex = -1;
    stopOf(target.closest("li")).tabIndex = 0;
  }

  function add(tiles) {
    grid.append(...tiles);
    if (tiles.length && !grid.querySelector('[tabindex="0"]')) stopOf(tiles[0]).tabIndex = 0;
  }

  return { element: grid, add };
}

function stopOf(tile) {
  return tile.querySelector("input, a, button");
}

/** `card` is as the groups give it. With `tick`, a checkbox, the picture ticks it. */
export function tile(card, { href, picture, tick, enlarge }) {
  const title = cardTitle(card);
  const zoom = { class: "enlarge", tabindex: -1, "aria-label": `Enlarge ${title}` };
  return el(
    card.determined ? "li.tile.named" : "li.tile",
    tick ? el("label.tile-picture", picture, tick) : el("div.tile-picture", picture),
    el("a", { href, title, tabindex: -1 }, title),
    card.note ? [names(card), el("small.note", card.note)] : names(card),
    enlarge && button("+", enlarge, zoom),
  );
}

export function cardTitle({ external_id, filename }) {
  return external_id || filename?.split("/").at(-1) || "A plant";
}

/** For the viewer. */
export function cardPicture(card) {
  const url = card.thumbnail_url;
  return { url, sharper: url.replace(/thumbnail$/, "image"), caption: cardTitle(card) };
}

function names({ name, name_source: source, label_agrees, needs_review, first_species: first }) {
  if (source === "determination") return el("small.name", "✓ ", name ? taxon(name) : "None of these");
  if (source === "accepted") return el("small.name", taxon(name));
  if (source === "guess") return el("small.name.quiet", taxon(name), "?");
  if (source !== "label") return null;
  const isDoubted = needs_review && !label_agrees;
  return [
    el(isDoubted ? "small.name.label.doubted" : "small.name.label", "Label: ", taxon(name)),
    isDoubted && first && !name.startsWith(first) && el("small.quiet", "Like ", taxon(first)),
  ];
}

/** A plant of a list, in the shape that the groups give. */
export function cardOf(plant, model) {
  const { determination, label, result, leaves } = plant;
  const first = result && shares(result).listed[0].species;
  const known = { label, accepted: result?.accepted_taxon?.name, guess: first };
  const [name_source, name] = determination
    ? ["determination", determination.species]
    : (Object.entries(known).find(([, each]) => each) ?? []);
  const pictured = leaves.find((leaf) => !leaf.error || needsMarks(leaf));
  return {
    ...plant,
    filename: leaves[0].filename,
    thumbnail_url: !isAtWork(plant) && pictured?.thumbnail_url,
    name,
    name_source,
    determined: Boolean(determination),
    first_species: first,
    note: !determination && note(plant, model),
  };
}

function note(plant, model) {
  if (isAtWork(plant)) return "Waiting";
  if (plant.status === "cancelled") return "Cancelled";
  if (!plant.result) return plant.leaves.some(needsMarks) ? "Needs marks" : plant.error.message;
  const { unlisted_species: unlisted } = plant.result;
  if (unlisted) return ["Like ", taxon(unlisted.species), ", not listed"];
  const reasons = plant.reasons.filter((name) => !EVIDENT.includes(name));
  return reasons.map((name) => withNouns(REASONS[name].title, model)).join(", ");
}
