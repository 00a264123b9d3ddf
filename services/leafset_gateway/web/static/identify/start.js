// The first view: hand over the leaves of one plant.

import { mayCurate } from "../shared/caller.js";
import { el } from "../shared/dom.js";
import { acceptDrops, imageButtons } from "../shared/files.js";
import { listModels, modelChoice } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { address, amendAddress, go } from "../shared/router.js";
import { idempotencyHeader } from "../shared/upload.js";
import { counted } from "../shared/wording.js";
import { recentPlants } from "./history.js";
import { identify } from "./requests.js";

// Outlives the view, so that an upload and its failure are still there on coming back.
const progress = el("div.slot");

export async function showStart({ query, signal }) {
  const handlers = { onChange: (id) => amendAddress({ model: id }), describe: aboutModel };
  const model = modelChoice(await listModels(signal), query.model, handlers, signal);

  function send(images) {
    const [modelId, headers] = [model.id, idempotencyHeader()];
    for (const earlier of progress.querySelectorAll(".failure")) earlier.remove();
    // A slot for each upload, so that a second cannot hide the first.
    const slot = progress.appendChild(el("div.slot"));
    attempt(slot, "The leaves were not sent", async () => {
      const plant = await identify(slot, images, modelId, headers);
      const watched = slot.isConnected;
      slot.remove();
      if (watched) go(address(`/plants/${plant.id}`));
    });
  }

  const zone = el(
    "div.dropzone",
    el("img", { src: "/static/leaf.svg", alt: "", width: 56, height: 56 }),
    el("p.invitation.pointer-only", "Drop one or more leaves of the same plant here"),
    el("p.invitation.touch-only", "One or more leaves of the same plant"),
    el("div.row", imageButtons("Choose images", send, { class: "primary" })),
    el(
      "p.quiet",
      "One leaf to an image, best laid flat on plain paper. JPEG, PNG, HEIC, TIFF or PDF.",
    ),
    progress,
  );
  acceptDrops(zone, send, signal);
  return el(
    "div.stack.narrow",
    el("h1", "Identify a plant from its leaves"),
    el("p.lead", "You get a short list of species that is likely to hold the right one."),
    zone,
    model.element,
    mayCurate() && recentPlants(signal),
  );
}

function aboutModel(model) {
  const species = counted(model.species_count, "species", "species");
  return el(
    "p.quiet",
    "The model knows only ",
    el("a", { href: address(`/model/${model.id}`, { at: "species" }) }, `these ${species}`),
    `. ${model.description}`,
  );
}
