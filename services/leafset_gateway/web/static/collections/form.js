// The form that uploads a zip, with an optional spreadsheet.

import { DEFAULT_CUT, cutControls } from "../shared/cut.js";
import { button, el, redraw } from "../shared/dom.js";
import { acceptDrops, fileButton } from "../shared/files.js";
import { chosenModel, modelSelect } from "../shared/models.js";
import { attempt, failure } from "../shared/notices.js";
import { address, go } from "../shared/router.js";
import { formOf, upload } from "../shared/upload.js";
import { BATCHES } from "./progress.js";

const KINDS = { archive: /\.zip$/i, manifest: /\.(csv|tsv|txt|xlsx)$/i };
const ABOUT_MANIFEST =
  "A spreadsheet, inside the zip or beside it, can group leaves by plant and give names to " +
  "check. Without one, each image is a plant.";

// Outlives the view, so that an upload and its failure are still there on coming back.
const progress = el("div.slot");

export function collectionForm(models, signal) {
  const files = { archive: null, manifest: null };
  const options = { ...DEFAULT_CUT, model: chosenModel(models).id };
  const chosenFiles = el("ul.chosen-files.slot", { "aria-live": "polite" });
  const misfit = el("div.slot");
  const start = button("Upload and identify", send, { class: "primary", disabled: true });

  function take(offered) {
    misfit.replaceChildren();
    for (const file of offered) {
      const kind = Object.keys(KINDS).find((each) => KINDS[each].test(file.name));
      if (kind) files[kind] = file;
      else {
        const cause = `${file.name} is not a zip or a spreadsheet. Put the images in a zip first.`;
        redraw(misfit, failure("This file cannot be used", new Error(cause)));
      }
    }
    draw();
  }

  function draw() {
    const entries = Object.entries(files).filter(([, file]) => file);
    redraw(
      chosenFiles,
      entries.map(([kind, file]) => chosenFile(kind, file)),
    );
    start.disabled = !files.archive;
  }

  function chosenFile(kind, { name }) {
    const remove = () => {
      files[kind] = null;
      draw();
    };
    const attributes = { class: "link", "aria-label": `Remove ${name}` };
    return el("li", el("strong", name), " ", button("Remove", remove, attributes));
  }

  function send() {
    if (progress.querySelector(".upload")) return;
    attempt(progress, "The collection was not accepted", async () => {
      const batch = await upload(progress, {
        url: BATCHES,
        form: formOf({ ...options, ...files }),
        sending: `Sending ${files.archive?.name}… Keep this tab open.`,
        sent: "Checking the zip…",
      });
      if (progress.isConnected) go(address(`/collections/${batch.id}`));
    });
  }

  const zone = el(
    "div.dropzone",
    el("p.invitation.pointer-only", "Drop a zip of leaf images here"),
    el("p.invitation.touch-only", "A zip of leaf images"),
    el(
      "div.row",
      fileButton("Choose a zip", { accept: ".zip" }, take),
      fileButton("Add a spreadsheet", { accept: ".csv,.tsv,.txt,.xlsx" }, take),
    ),
    chosenFiles,
    el("p.quiet", ABOUT_MANIFEST),
    misfit,
  );
  acceptDrops(zone, take, signal);
  return el(
    "div.stack",
    zone,
    cutControls(options, (change) => Object.assign(options, change)),
    modelSelect(models, chosenModel(models), (model) => (options.model = model.id)),
    el("div.row", start),
    progress,
  );
}
