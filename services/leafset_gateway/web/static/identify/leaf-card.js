// One image of a plant, with what the service saw in it and what a person can do to it.

import { mayCurate } from "../shared/caller.js";
import { button, el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { ORGANS, knowsOtherOrgans, nouns, organSelect } from "../shared/organs.js";
import { loadPicture } from "../shared/pictures.js";
import { enlarger, ownPictures } from "../shared/references.js";
import { shares } from "../shared/shares.js";
import { openViewer } from "../shared/viewer.js";
import { number } from "../shared/wording.js";
import { marksMayHelp, needsMarks, showsALeaf } from "./marks-advice.js";
import { findings } from "./overlay.js";
import { entryWords } from "./own-set.js";
import { differs, partList } from "./parts.js";

/** Keeps its picture and its controls between draws, so that polling disturbs neither. */
export function leafCard(first, model, actions, signal) {
  const mount = el("div.mount");
  const overlay = el("div.overlay");
  const [words, buttons] = [el("div.lines"), el("div.row")];
  const tag = organSelect(model, first.organ, {
    class: "organ",
    "aria-label": `What ${first.filename} shows`,
    onchange: () => actions.tag(latest.leaf, tag.value || null, showTag),
  });
  const parts = el("div.part-list.slot");
  const caption = el("div.caption", words, mayCurate() && tag, buttons);
  const element = el("li.leaf", mayCurate() && mount, caption, parts);
  let picture = mayCurate() ? "wanted" : "forbidden";
  let latest;

  async function fetchPicture() {
    const early = isAtWork(latest.plant);
    picture = "coming";
    try {
      const { thumbnail_url, filename, organ, background } = latest.leaf;
      const subject = knowsOtherOrgans(model) || organ || background === "sheet" ? "plant" : "leaf";
      const image = await loadPicture(thumbnail_url, `The ${subject} in ${filename}`, signal);
      const shape = { "--aspect": image.naturalWidth / image.naturalHeight };
      redraw(mount, el("div.picture", shape, image, overlay, enlarger(null, filename, enlarge)));
      picture = "shown";
    } catch {
      // While the plant is at work the page is still asking, so a failure is not final.
      picture = "wanted";
      if (!early) redraw(mount, el("p.quiet", "No picture"));
      else if (!isAtWork(latest.plant)) return fetchPicture();
    }
    drawCaption();
  }

  function enlarge() {
    openViewer(ownPictures({ leaves: [latest.leaf] }), [], signal);
  }

  function showTag() {
    tag.value = latest.leaf.organ ?? "";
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
    const markable = picture === "shown" && (leaf.marks || showsALeaf(leaf));
    redraw(
      words,
      el("p.filename", { title: leaf.filename }, leaf.filename),
      !mayCurate() && leaf.organ && el("p.quiet", ORGANS[leaf.organ]),
      el(leaf.error && !needsMarks(leaf) ? "p.fault" : "p.quiet", remark(leaf, plant, model)),
      plant.leaves.length > 1 && ownOpinion(leaf),
      !leaf.parts.length &&
        differs(leaf, plant) &&
        el("p", el("span.tag.caution", "Differs"), " It may be of another plant."),
    );
    redraw(
      buttons,
      markable && action(leaf.marks ? "Change marks" : "Mark", actions.mark, urged),
      plant.leaves.length > 1 && mayCurate() && action("Remove", actions.remove),
    );
  }

  function point(position) {
    overlay.querySelectorAll(".part").forEach((part, index) => {
      part.classList.toggle("pointed", index === position);
    });
  }

  function draw(leaf, plant) {
    const earlier = latest?.leaf;
    latest = { leaf, plant };
    const isPage = leaf.parts.length > 0;
    const leaveOut = (position, wanted) => actions.leaveOut(leaf, position, wanted);
    element.classList.toggle("page", isPage);
    element.classList.toggle("unused", Boolean(leaf.unused_because));
    redraw(overlay, findings(leaf));
    redraw(parts, isPage && partList(leaf, plant, leaveOut, point));
    if (leaf.organ !== earlier?.organ) showTag();
    // Once it has been offered it stays, or it would vanish from under the person's hand.
    tag.hidden = (!earlier || tag.hidden) && !isWorthTagging(leaf, plant, model);
    drawCaption();
    if (picture === "wanted") fetchPicture();
  }

  return { element, draw };
}

/** To a model of leaves alone, a tag only keeps a flower or bark among them from counting. */
function isWorthTagging(leaf, plant, model) {
  if (leaf.organ || leaf.background === "sheet") return true;
  if (leaf.error) return false;
  return knowsOtherOrgans(model) || (plant.leaves.length > 1 && leaf.background === "cluttered");
}

function remark(leaf, plant, model) {
  if (needsMarks(leaf)) return "Needs three marks.";
  if (leaf.error) return `Not used: ${leaf.error.message.replace(`${leaf.filename}: `, "")}`;
  if (leaf.unused_because) return `Not used: ${whyUnused(leaf, model)}`;
  if (leaf.parts.length) return partCount(leaf);
  if (!leaf.background) return isAtWork(plant) ? "Looking at it…" : "Not looked at.";
  if (leaf.marks) return "Read between your marks.";
  if (leaf.background === "sheet") return "Read as a pressed plant, without its labels.";
  if (leaf.outline) {
    const alone = plant.leaves.length === 1 && showsALeaf(leaf);
    return alone && mayCurate() && "If the outline is wrong, mark the leaf.";
  }
  return !knowsOtherOrgans(model) && "No outline was found, so the whole image was read.";
}

function whyUnused({ unused_because: { code, message } }, model) {
  const reasons = {
    repeated_leaf: "repeats another.",
    unfamiliar_leaf: `unlike the training ${nouns(model).many}.`,
    unseen_organ: "the model was not trained on this part of a plant.",
    crowded_image: "its leaves overlap, or it shows a whole plant.",
  };
  return reasons[code] ?? message;
}

function partCount({ parts, left_out }) {
  const omitted = left_out.length ? `, ${number(left_out.length)} left out` : "";
  const advice = mayCurate() ? " If they are really one, mark it." : "";
  return `${number(parts.length)} leaves${omitted}.${advice}`;
}

function ownOpinion({ used, result, parts }) {
  if (!used || !result || result.unfamiliar || parts.length) return null;
  return el("p.quiet", "Alone: ", entryWords(shares(result).listed[0]));
}
