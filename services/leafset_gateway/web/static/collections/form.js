// The form that uploads a zip, with an optional spreadsheet.

import { checklistChoice, usualChecklist } from "../checklists/choice.js";
import { DEFAULT_CUT, levelControls, riskControls } from "../shared/cut.js";
import { button, el, redraw } from "../shared/dom.js";
import { acceptDrops, fileButton } from "../shared/files.js";
import { modelChoice } from "../shared/models.js";
import { attempt, failure } from "../shared/notices.js";
import { foldedObservation } from "../shared/observation.js";
import { knowsOtherOrgans, organSelect } from "../shared/organs.js";
import { remember } from "../shared/remembered.js";
import { address, amendAddress, go } from "../shared/router.js";
import { formOf, idempotencyHeader, upload } from "../shared/upload.js";
import { columnsField, columnsPanel } from "./columns.js";
import { BATCHES } from "./progress.js";

// The service says how to save the kinds of spreadsheet that it cannot read.
const KINDS = { archive: /\.zip$/i, manifest: /\.(csv|tsv|tab|txt|xlsx?|ods)$/i };
// A zip that is given as the spreadsheet is a Darwin Core Archive.
const SHEET_KINDS = { manifest: /\.(csv|tsv|tab|txt|xlsx?|ods|zip)$/i };
const ABOUT_MANIFEST =
  "A spreadsheet, inside the zip or beside it, can group images by plant and give names to " +
  "check. Without one, each image is a plant. ";

// Outlives the view, so that an upload and its failure are still there on coming back.
const progress = el("div.slot");

export async function collectionForm(models, checklists, query, signal) {
  const files = { archive: null, manifest: null };
  const options = { ...DEFAULT_CUT };
  const hint = el("p.hint", "These go to every plant for which the spreadsheet gives none.");
  const observation = foldedObservation("One place, date or observer for all", hint, {}, changed);
  const tagging = el("div.slot");
  const first = query.checklist ?? usualChecklist(checklists);
  const checklist = checklistChoice(checklists, first, chooseChecklist, signal);
  const handlers = { onChange: chooseModel, onShow: suit };
  const model = await modelChoice(models, query.model, handlers, signal);
  const columns = columnsPanel(changed, signal);
  const chosenFiles = el("ul.chosen-files.slot", { "aria-live": "polite" });
  const misfit = el("div.slot");
  const start = button("Upload and identify", send, { class: "primary", disabled: true });
  let headers = null;
  let sending = false;

  /** Until something changes, sending again is the same request and makes no second collection. */
  function changed() {
    headers = idempotencyHeader();
    drawStart();
  }

  function suit(shown) {
    checklist.setModel(shown);
    const select = organSelect(shown, tagging.querySelector("select")?.value, {
      onchange: changed,
    });
    const label = "What the photos show, where the spreadsheet does not say";
    redraw(tagging, knowsOtherOrgans(shown) && el("label.field", label, select));
  }

  function chooseModel(id) {
    amendAddress({ model: id });
    changed();
  }

  function chooseChecklist(name) {
    remember("checklist", name);
    amendAddress({ checklist: name });
    changed();
  }

  function setOption(change) {
    Object.assign(options, change);
    changed();
  }

  function drawStart() {
    start.disabled = sending || !files.archive || !columns.ready;
  }

  function take(offered, kinds = KINDS) {
    misfit.replaceChildren();
    for (const file of offered) {
      const kind = Object.keys(kinds).find((each) => kinds[each].test(file.name));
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
    columns.show(files);
    changed();
  }

  function chosenFile(kind, { name }) {
    const remove = () => {
      files[kind] = null;
      draw();
      zone.querySelector("button").focus();
    };
    const attributes = { class: "link", "aria-label": `Remove ${name}` };
    return el("li", el("strong", name), " ", button("Remove", remove, attributes));
  }

  function send() {
    if (settings.querySelector(":invalid")) settings.open = true;
    const mistyped = [...settings.querySelectorAll("input")].some((each) => !each.reportValidity());
    if (mistyped || progress.querySelector(".upload")) return;
    attempt(progress, "The collection was not accepted", async () => {
      sending = true;
      drawStart();
      const fields = {
        ...options,
        ...observation.values(),
        organ: tagging.querySelector("select")?.value || null,
        checklist: checklist.name,
        model: model.id,
        columns: columnsField(columns.chosen),
      };
      const batch = await upload(progress, {
        url: BATCHES,
        form: formOf({ ...fields, ...files }),
        headers,
        sending: `Sending ${files.archive?.name}… Keep this tab open.`,
        sent: "Checking the zip…",
      })
        .catch((error) => {
          observation.showFault(error);
          throw error;
        })
        .finally(() => {
          sending = false;
          drawStart();
        });
      if (progress.isConnected) go(address(`/collections/${batch.id}`));
    });
  }

  const zone = el(
    "div.dropzone",
    el("p.invitation.pointer-only", "Drop a zip of images here"),
    el("p.invitation.touch-only", "A zip of images"),
    el(
      "div.row",
      fileButton("Choose a zip", { accept: ".zip" }, take),
      fileButton("Add a spreadsheet", { accept: ".csv,.tsv,.txt,.xlsx,.zip" }, (offered) =>
        take(offered, SHEET_KINDS),
      ),
    ),
    chosenFiles,
    el(
      "p.quiet",
      ABOUT_MANIFEST,
      el("a", { href: `${BATCHES}/example-manifest`, download: true }, "Download an example sheet"),
    ),
    misfit,
  );
  acceptDrops(zone, take, signal);
  const settings = el(
    "details",
    el("summary", "How sure the answers must be"),
    el("div.stack", levelControls(options, setOption), riskControls(options, null, setOption)),
  );
  return el(
    "div.stack",
    zone,
    columns.element,
    observation.element,
    tagging,
    settings,
    checklist.element,
    model.element,
    el("div.row", start),
    progress,
  );
}
