// A plant's leaves, each with what the service saw in it.

import { mayCurate } from "../shared/caller.js";
import { button, el, redraw } from "../shared/dom.js";
import { acceptDrops, imageButtons } from "../shared/files.js";
import { isAtWork } from "../shared/follow.js";
import { loadPicture } from "../shared/pictures.js";
import { shareWords, shares } from "../shared/shares.js";
import { taxon } from "../shared/wording.js";
import { MARKS_COST, marksCostTheLevel, marksMayHelp, needsMarks } from "./marks-advice.js";
import { findings } from "./overlay.js";

export function leavesPanel(model, actions, signal) {
  const cards = new Map();
  const heading = el("h2.unseen", { id: "leaves-title", tabindex: -1 }, "Leaves");
  const list = el("ul.leaves");
  const progress = el("div.slot");
  const advice = el("p.quiet.marks-advice.slot");
  const zone = mayCurate() && el("div.row.more-leaves", imageButtons("Add a leaf", actions.add));
  if (zone) acceptDrops(zone, actions.add, signal);

  function draw(plant) {
    for (const [id, card] of cards) {
      if (plant.leaves.some((leaf) => leaf.id === id)) continue;
      card.element.remove();
      cards.delete(id);
    }
    for (const leaf of plant.leaves) {
      if (!cards.has(leaf.id)) {
        cards.set(leaf.id, leafCard(actions, signal));
        list.append(cards.get(leaf.id).element);
      }
      cards.get(leaf.id).draw(leaf, plant);
    }
    const photo = mayCurate() && plant.leaves.find((leaf) => marksMayHelp(leaf, plant));
    redraw(
      advice,
      photo && [
        "The set is long. Another leaf may shorten it, and so may marks that show where the leaf is. ",
        marksCostTheLevel(photo, model) && MARKS_COST,
      ],
    );
  }

  const attributes = { "aria-labelledby": "leaves-title" };
  const element = el("section.stack", attributes, heading, list, advice, zone, progress);
  return { element, progress, draw, focus: () => heading.focus({ preventScroll: true }) };
}

/** Keeps its picture between draws, so that polling does not make it flicker. */
function leafCard(actions, signal) {
  const mount = el("div.mount");
  const overlay = el("div.overlay");
  const caption = el("div.caption");
  let picture = mayCurate() ? "wanted" : "forbidden";
  let latest;

  async function fetchPicture() {
    const early = isAtWork(latest.plant);
    picture = "coming";
    try {
      const { thumbnail_url, filename } = latest.leaf;
      const image = await loadPicture(thumbnail_url, `The leaf in ${filename}`, signal);
      const shape = { "--aspect": image.naturalWidth / image.naturalHeight };
      redraw(mount, el("div.picture", shape, image, overlay));
      picture = "shown";
    } catch {
      // While the plant is at work the page is still asking, so a failure is not final.
      picture = "wanted";
      if (!early) redraw(mount, el("p.quiet", "No picture"));
      else if (!isAtWork(latest.plant)) return fetchPicture();
    }
    drawCaption();
  }

  function drawCaption() {
    const { leaf, plant } = latest;
    const action = (label, run, primary) =>
      button(label, () => run(leaf), {
        class: primary ? "primary" : "link",
        "aria-label": `${label}: ${leaf.filename}`,
        "data-key": run === actions.mark ? "mark" : "remove",
      });
    const urged = needsMarks(leaf) || marksMayHelp(leaf, plant);
    redraw(
      caption,
      el(
        "div.lines",
        el("p.filename", { title: leaf.filename }, leaf.filename),
        el(leaf.error && !needsMarks(leaf) ? "p.fault" : "p.quiet", remark(leaf, plant)),
        plant.leaves.length > 1 && ownOpinion(leaf),
      ),
      el(
        "div.row",
        picture === "shown" && action(leaf.marks ? "Change marks" : "Mark", actions.mark, urged),
        plant.leaves.length > 1 && mayCurate() && action("Remove", actions.remove),
      ),
    );
  }

  function draw(leaf, plant) {
    latest = { leaf, plant };
    redraw(overlay, findings(leaf));
    drawCaption();
    if (picture === "wanted") fetchPicture();
  }

  return { element: el("li.leaf", mayCurate() && mount, caption), draw };
}

function remark(leaf, plant) {
  if (needsMarks(leaf)) return "Needs three marks.";
  if (leaf.error) return `Not used: ${leaf.error.message.replace(`${leaf.filename}: `, "")}`;
  if (!leaf.result) return isAtWork(plant) ? "Looking at it…" : "Not looked at.";
  if (plant.result && !leaf.used) {
    const unlike = leaf.result.unfamiliar && !plant.result.unfamiliar;
    return unlike ? "Not used: unlike the training leaves." : "Not used: repeats another.";
  }
  if (leaf.marks) return "Read between your marks.";
  if (!leaf.outline) return "No outline was found, so the whole image was read.";
  return plant.leaves.length === 1 && mayCurate() && "If the outline is wrong, mark the leaf.";
}

function ownOpinion({ used, result }) {
  if (!used || !result || result.unfamiliar) return null;
  const [{ species, percentage }] = shares(result).listed;
  const name = species ? taxon(species) : "another species";
  return el("p.quiet", "Alone: ", name, ` ${shareWords(percentage)}`);
}
