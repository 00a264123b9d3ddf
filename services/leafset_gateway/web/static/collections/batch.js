// One collection: its progress, what can be done with it, and its plants.

import { checklistLink } from "../checklists/choice.js";
import { reviewGrid } from "../review/grid.js";
import { call, get } from "../shared/api.js";
import { BLIND } from "../shared/blind.js";
import { riskOf } from "../shared/cut.js";
import { button, el, redraw } from "../shared/dom.js";
import { follow, isAtWork } from "../shared/follow.js";
import { modelDetails } from "../shared/models.js";
import { attempt, notice } from "../shared/notices.js";
import { address, go } from "../shared/router.js";
import { counted, number, percent, sentence, taxon, when } from "../shared/wording.js";
import { identifyAgain } from "./again.js";
import { columnsRead } from "./columns.js";
import { downloads } from "./downloads.js";
import { BATCHES, progressBar, progressWords } from "./progress.js";
import { SHARE_TOO_LOW, unknownSharePanel } from "./unknown-share.js";

const SAID_ELSEWHERE = [SHARE_TOO_LOW, "checklist_species_missing"];

export async function showBatch({ id, query, signal }) {
  const url = `${BATCHES}/${id}`;
  const risk = riskOf(query);
  const find = (stop) => get(url, { ...risk, ...BLIND }, stop);
  let batch = await find(signal);
  const model = await modelDetails(batch.model, signal);
  const shares = unknownSharePanel(batch, model, recut);
  const words = el("p.lead");
  const ending = el("p.unseen", { role: "status" });
  const state = el("div.stack.slot");
  const trouble = el("div.slot");
  const cancel = button("Cancel the rest", () => command("cancel"), { class: "link" });
  const retry = button("", () => command("retry"), { class: "link" });
  const again = identifyAgain(batch, signal);
  const grid = reviewGrid(id, model, query, watch, signal);
  const reading = el("div.stack.slot");
  const files = el("div.downloads", downloads(batch, risk, signal));
  let watching = null;

  function draw() {
    words.textContent = progressWords(batch);
    // Only the end is spoken, not every step.
    ending.textContent = isAtWork(batch) ? "" : batch.status;
    const warnings = batch.warnings.filter(({ code }) => !SAID_ELSEWHERE.includes(code));
    redraw(
      state,
      progressBar(batch),
      batch.error && notice("failure", "The collection failed", el("p", batch.error.message)),
      arrivals(batch, grid.link),
      drawnForAudit(batch),
      warnings.length > 0 &&
        notice(
          "caution",
          null,
          warnings.map(({ message }) => el("p", sentence(message))),
        ),
    );
    redraw(reading, columnsRead(batch), checklistUsed(batch));
    shares.draw(batch);
    const stopped = batch.status !== "done" || batch.cancelled > 0;
    cancel.hidden = !isAtWork(batch);
    retry.hidden = isAtWork(batch) || !(stopped || batch.failed > 0);
    retry.textContent = stopped ? "Resume" : "Retry failed plants";
    again.opener.hidden = !["done", "cancelled"].includes(batch.status) || !batch.total;
    files.hidden = grid.element.hidden = !batch.total;
  }

  function recut(change) {
    grid.recut(Object.assign(risk, change));
    watch();
  }

  function watch() {
    watching?.abort();
    watching = new AbortController();
    const stop = AbortSignal.any([signal, watching.signal]);
    const read = async () => {
      batch = await find(stop);
      draw();
      await grid.update(batch);
      return batch;
    };
    attempt(trouble, "The collection could not be read", () => follow(read, trouble, stop));
  }

  function command(verb) {
    attempt(trouble, `The service did not ${verb} it`, async () => {
      await call("POST", `${url}/${verb}`);
      watch();
    });
  }

  function discard() {
    if (!confirm(`Delete ${batch.filename}, with all of its plants and determinations?`)) return;
    attempt(trouble, "The collection was not deleted", async () => {
      await call("DELETE", url);
      if (!signal.aborted) go(address("/collections"));
    });
  }

  draw();
  await grid.update(batch);
  if (isAtWork(batch)) watch();
  const settings = el(
    "div.stack",
    shares.element,
    reading,
    el(
      "p.quiet.row",
      el("span", when(batch.created_at)),
      el("span", `Level ${percent(batch.confidence)}`),
      el("a", { href: address(`/model/${batch.model}`) }, `Model: ${model.name}`),
    ),
    el("div.row", again.opener, button("Delete this collection", discard)),
    again.element,
  );
  return el(
    "div.stack.close",
    el("div", el("h1", batch.filename), el("div.row.progress", words, cancel, retry)),
    el("div.toolbar", files, el("details", el("summary", "Settings"), settings)),
    [ending, state, shares.warning, trouble, grid.element],
  );
}

function arrivals({ review: { unlisted_species: count } }, link) {
  if (!count) return null;
  const title = `${counted(count, "plant looks", "plants look")} like a species that is not on the checklist`;
  const place = { show: "needs_review", reason: "unlisted_species" };
  return notice(
    "caution",
    title,
    link(count > 1 ? "Show them" : "Show it", place, { "data-key": "arrivals" }),
  );
}

function drawnForAudit({ review: { audit_pending: count } }) {
  if (!count) return null;
  return notice(
    "plain",
    `${counted(count, "plant waits", "plants wait")} in the blind audit`,
    el(
      "p",
      "They are left out here, and from the downloads, until they are named there. ",
      el("a", { href: address("/audit") }, "Go to the audit"),
    ),
  );
}

function checklistUsed({
  checklist,
  checklist_missing: missing,
  checklist_missing_count: count,
  model,
}) {
  if (!checklist) return null;
  const used = ["Its sets are cut among the species of ", checklistLink(checklist, model), "."];
  if (!count) return el("p.quiet", used);
  const lacks = `The model lacks ${counted(count, "listed species", "listed species")}`;
  return [
    el("p.quiet", used),
    el(
      "details",
      el("summary", lacks),
      el(
        "ul.species-columns",
        missing.map((name) => el("li", taxon(name))),
        count > missing.length && el("li.quiet", `and ${number(count - missing.length)} more`),
      ),
    ),
  ];
}
