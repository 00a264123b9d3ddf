// Plant by plant: one key answers, and the next plant is already there.

import { namingForm } from "../identify/naming.js";
import { PLANTS, determine, undo } from "../identify/requests.js";
import { speciesLookup } from "../identify/species.js";
import { verdict } from "../identify/verdict.js";
import { get } from "../shared/api.js";
import { isBlind } from "../shared/blind.js";
import { riskOf } from "../shared/cut.js";
import { determinerField } from "../shared/determiner.js";
import { el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { modelDetails } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { loadPicture } from "../shared/pictures.js";
import { address, amendAddress } from "../shared/router.js";
import { counted, number, plantName, taxon } from "../shared/wording.js";
import { candidates, keyButton, otherAnswers, plantPictures } from "./choices.js";
import { gridAddress, placeIn } from "./filters.js";
import { reviewQueue } from "./queue.js";
import { undoBar } from "./undoing.js";

export async function showReview({ id: batchId, query, signal }) {
  const place = placeIn(query);
  const queue = await reviewQueue(batchId, place, query.plant, signal);
  const undoing = undoBar(signal);
  const heading = el("h1");
  const counter = el("p.counter");
  const progress = el("progress", { "aria-label": "Plants gone through" });
  const body = el("div.reviewing");
  const trouble = el("div.slot");
  const exit = { href: gridAddress(batchId, place), "aria-keyshortcuts": "Escape" };
  const back = keyButton("Back", "ArrowLeft", () => move(position - 1));
  const skip = keyButton("Skip", "ArrowRight", () => move(position + 1));
  const details = el("a", { "aria-keyshortcuts": "D" }, el("kbd.pointer-only", "D"), " Details");
  const answered = new Set();
  let position = queue.start;
  let ahead = null;
  let showing = new AbortController();
  let isBusy = false;

  /** A key that is pressed before the next plant shows must not answer for it. */
  function inTurn(title, action) {
    if (isBusy) return;
    attempt(trouble, title, async () => {
      isBusy = true;
      body.ariaBusy = "true";
      await action().finally(() => {
        isBusy = false;
        body.ariaBusy = null;
      });
    });
  }

  function move(to) {
    inTurn("The plant could not be read", () => show(to));
  }

  async function read(at) {
    const id = await queue.idAt(at);
    if (!id) return null;
    const plant = await get(`${PLANTS}/${id}`, riskOf(place), signal);
    // The browser keeps it until it is shown.
    loadPicture(plant.leaves[0].thumbnail_url, "", signal).catch(() => {});
    return { plant, model: await modelDetails(plant.model, signal) };
  }

  /** Not read ahead, as the last answer may be among them. The review can do without them. */
  async function similarTo({ plant }) {
    const found = await get(`${PLANTS}/${plant.id}/similar`, {}, signal).catch(() => null);
    return found?.items ?? [];
  }

  async function show(at) {
    const found = (ahead?.at === at && (await ahead.reading)) || (await read(at));
    const similar = found && (await similarTo(found));
    signal.throwIfAborted();
    position = at;
    showing.abort();
    showing = new AbortController();
    amendAddress({ plant: found?.plant.id });
    if (found) drawPlant(found, similar, AbortSignal.any([signal, showing.signal]));
    else drawEnd();
    Object.assign(progress, { max: Math.max(1, queue.length()), value: at });
    counter.textContent = found ? `${number(at + 1)} of ${queue.lengthWords()}` : "";
    back.disabled = at === 0;
    skip.disabled = details.hidden = !found;
    ahead = found && { at: at + 1, reading: read(at + 1).catch(() => null) };
    scrollTo(0, 0);
    heading.focus({ preventScroll: true });
  }

  function drawPlant({ plant, model }, similar, stop) {
    const href = address(`/collections/${batchId}/plants/${plant.id}`, place);
    // Its own page leads to the audit.
    if (isBlind(plant)) return location.replace(href);
    const answer = (given) => inTurn("Your answer was not recorded", () => record(plant, given));
    const form = namingForm(model, (species) => answer({ species }), stop);
    form.hidden = true;
    details.href = href;
    heading.textContent = plantName(plant);
    redraw(
      body,
      el("div.own", plantPictures(plant, stop)),
      el("div.verdict", verdict(plant, model)),
      !isAtWork(plant) &&
        el(
          "div.stack.close.choosing",
          [otherAnswers(plant, answer, form), form],
          candidates(plant, similar, speciesLookup(model, stop), answer, stop),
        ),
    );
  }

  function drawEnd() {
    const left = queue.length() - answered.size;
    const passed = left > 0 ? ` and passed ${number(left)}` : "";
    heading.textContent = queue.length() ? "That was the last" : "Nothing is left to review";
    redraw(
      body,
      el(
        "div.stack.empty",
        el("p", `You answered ${counted(answered.size, "plant")}${passed}.`),
        el("div", el("a.button.primary", { href: exit.href }, "Back to the collection")),
      ),
    );
  }

  async function record(plant, given) {
    const at = position;
    const after = await determine(plant, given).catch(async (error) => {
      if (error.problem?.code === "revision_changed") await show(at);
      throw error;
    });
    const { species, determined_at } = after.determination ?? {};
    // Words such as "don't know" change nothing.
    if (determined_at !== plant.determination?.determined_at) {
      answered.add(plant.id);
      const name = species ? taxon(species) : "none of these";
      undoing.add([`${plantName(plant)}: `, name], async () => {
        await undo(after);
        answered.delete(plant.id);
        ahead = null;
        await show(at);
      });
    }
    await show(at + 1);
  }

  function onKey(event) {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event;
    if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
    if (target.matches("input, select, textarea")) {
      if (key === "Escape") heading.focus();
      return;
    }
    const control = view.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}" i]`);
    if (key.toLowerCase() === "u" && !repeat && !isBusy) undoing.undo();
    if (!control) return;
    event.preventDefault();
    // A key that is held down would answer for plants that nobody has seen.
    if (!repeat || control === back || control === skip) control.click();
  }

  const view = el(
    "div.stack.close.review",
    el(
      "nav.titlebar",
      { "aria-label": "Review" },
      el("a", exit, "← Collection"),
      el("div.row", counter, back, skip),
    ),
    progress,
    el("div.titlebar", heading, details),
    [trouble, body, determinerField(), undoing.element],
  );
  document.addEventListener("keydown", onKey, { signal });
  await show(position);
  return view;
}
