// The first view: hand over the images of one plant.

import { checklistChoice, usualChecklist } from "../checklists/choice.js";
import { listChecklists } from "../checklists/requests.js";
import { mayCurate } from "../shared/caller.js";
import { el } from "../shared/dom.js";
import { acceptDrops, imageButtons } from "../shared/files.js";
import { listModels, modelChoice } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { foldedObservation } from "../shared/observation.js";
import { ORGANS, knowsOtherOrgans, nouns } from "../shared/organs.js";
import { sentImages } from "../shared/references.js";
import { remember, remembered } from "../shared/remembered.js";
import { address, amendAddress, go } from "../shared/router.js";
import { idempotencyHeader } from "../shared/upload.js";
import { counted } from "../shared/wording.js";
import { recentPlants } from "./history.js";
import { identify } from "./requests.js";
import { imageTray } from "./tray.js";

const FORMATS = "JPEG, PNG, HEIC, TIFF or PDF.";

// Outlives the view, so that an upload and its failure are still there on coming back.
const progress = el("div.slot");

export async function showStart({ query, signal }) {
  const [models, checklists] = await Promise.all([listModels(signal), listChecklists(signal)]);
  const heading = el("h1");
  const [dropping, touching] = [el("p.invitation.pointer-only"), el("p.invitation.touch-only")];
  const [advice, placeHint] = [el("p.quiet"), el("p.hint")];
  const tagFirst = el("input", {
    type: "checkbox",
    checked: Boolean(remembered("tagging")),
    onchange: () => remember("tagging", tagFirst.checked),
  });
  const tagging = el("label.check", tagFirst, "Tag photos before sending");
  const tray = imageTray(send, () => zone.querySelector("button").focus(), signal);
  const observation = foldedObservation(
    "Place, date and observer",
    placeHint,
    { observer: remembered("observer"), licence: remembered("licence") },
    () => ["observer", "licence"].forEach((name) => remember(name, observation.values()[name])),
  );
  const first = query.checklist ?? usualChecklist(checklists);
  const checklist = checklistChoice(checklists, first, chooseChecklist, signal);
  const onChange = (id) => amendAddress({ model: id });
  const handlers = { onChange, onShow: suit, describe: aboutModel };
  const model = await modelChoice(models, query.model, handlers, signal);

  function suit(shown) {
    const { many } = nouns(shown);
    heading.textContent = `Identify a plant from its ${many}`;
    dropping.textContent = `Drop one or more ${many} of the same plant here`;
    touching.textContent = `One or more ${many} of the same plant`;
    advice.textContent = `${whatToSend(shown)} ${FORMATS}`;
    placeHint.textContent = shown.uses_place
      ? "They are kept with the plant. This model also takes the place and date as evidence."
      : "They are kept with the plant, and go into its exports and into training.";
    tagging.hidden = !knowsOtherOrgans(shown);
    tray.setModel(shown);
    checklist.setModel(shown);
  }

  function chooseChecklist(name) {
    remember("checklist", name);
    amendAddress({ checklist: name });
  }

  function take(images) {
    if (tray.isEmpty() && (tagging.hidden || !tagFirst.checked)) send(images);
    else tray.add(images);
  }

  function send(images, organs) {
    const headers = idempotencyHeader();
    remember("checklist", checklist.name);
    const choices = { model: model.id, checklist: checklist.name, ...observation.values() };
    for (const earlier of progress.querySelectorAll(".failure")) earlier.remove();
    // A slot for each upload, so that a second cannot hide the first.
    const slot = progress.appendChild(el("div.slot"));
    attempt(slot, "The images were not sent", async () => {
      const plant = await identify(slot, { images, organs, ...choices }, headers).catch((error) => {
        // A photo from the camera may exist nowhere else, so it waits while the field is mended.
        if (observation.showFault(error) || error.problem?.code?.startsWith("checklist_")) {
          tray.add(images, organs);
        }
        throw error;
      });
      if (!mayCurate()) sentImages.set(plant.id, images);
      const watched = slot.isConnected;
      slot.remove();
      if (watched) go(address(`/plants/${plant.id}`));
    });
  }

  const zone = el(
    "div.dropzone",
    el("img", { src: "/static/leaf.svg", alt: "", width: 56, height: 56 }),
    [dropping, touching],
    el("div.row", imageButtons("Choose images", take, { class: "primary" })),
    [advice, tagging, progress, tray.element],
  );
  acceptDrops(zone, take, signal);
  return el(
    "div.stack.narrow",
    heading,
    [zone, observation.element, checklist.element, model.element],
    mayCurate() && recentPlants(signal),
  );
}

function whatToSend(model) {
  if (!knowsOtherOrgans(model)) {
    return "Best laid flat on plain paper. Several can share a page if they do not touch.";
  }
  const known = model.organs.filter((organ) => organ !== "other");
  const kinds = known.map((organ) => ORGANS[organ].toLowerCase());
  return `Each may show its ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(kinds)}.`;
}

function aboutModel(model) {
  const species = counted(model.species_count, "species", "species");
  return el(
    "p.quiet",
    "The model knows only ",
    el("a", { href: address(`/model/${model.id}`) }, `these ${species}`),
    ".",
  );
}
