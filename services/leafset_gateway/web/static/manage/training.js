// Teaching a model what people have determined: starting a training, and following it.

import { call, get } from "../shared/api.js";
import { mayAdminister } from "../shared/caller.js";
import { button, el, redraw } from "../shared/dom.js";
import { follow, isAtWork } from "../shared/follow.js";
import { attempt, notice } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { counted, number, sentence, when } from "../shared/wording.js";
import { activateButton } from "./activation.js";
import { calibrationForm, calibrationView } from "./calibration.js";
import { comparisonView } from "./comparison.js";
import { floraForm } from "./flora.js";
import { trainingPreview } from "./preview.js";

const TRAININGS = "/v1/trainings";
const ABOUT =
  "Training makes a new model from this one and the plants that you have named. " +
  "Nothing changes until you activate it.";
const TONES = { usable: "good", shortlists: "plain", not_usable: "caution" };
const NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}";

/** Jobs at work are shown with every model, and the last one with its base. */
export async function trainingSections(model, models, signal) {
  const { items } = await get(TRAININGS, { limit: 10 }, signal);
  const shown = items.filter((each, at) => isAtWork(each) || (!at && each.base === model.id));
  const section = (id, title, form, jobs) =>
    jobSection(id, title, (started) => form(model, started, signal), jobs, models, signal);
  const calibrations = shown.filter(({ kind }) => kind === "calibration");
  const others = shown.filter((each) => !calibrations.includes(each));
  return [
    section("training", "Teach it your plants", trainingForm, others),
    section("calibration", "Fit its promises to your audit", calibrationForm, calibrations),
  ];
}

/** The offer of a model of a checklist's names, with the last such job. */
export async function floraSection(checklist, models, signal) {
  const { items } = await get(TRAININGS, { limit: 10 }, signal);
  const jobs = items.filter(({ names }) => names === checklist).slice(0, 1);
  const form = (started) => floraForm(checklist, started);
  return jobSection("flora", "A model of this checklist", form, jobs, models, signal);
}

function jobSection(id, title, form, jobs, models, signal) {
  if (!jobs.length && !mayAdminister()) return null;
  const card = (training) => trainingCard(training, models, signal);
  const cards = el("div.stack.slot", jobs.map(card));
  const started = (training) => {
    for (const ended of cards.querySelectorAll("[data-ended]")) ended.remove();
    cards.prepend(card(training));
  };
  return el("section.stack", { id }, el("h2", title), mayAdminister() && form(started), cards);
}

/** What the training that made this model found. */
export async function originSection(model, signal) {
  if (!model.owner) return null;
  const [training] = (await get(TRAININGS, { model: model.id, limit: 1 }, signal)).items;
  if (!training) return null;
  const title = training.names ? "Made from a checklist" : "Compared with the model before it";
  return el("section.stack", el("h2", title), outcome(training));
}

function trainingForm(model, onStarted, signal) {
  if (model.why_not_extendable) {
    return notice("plain", "It cannot be extended", el("p", sentence(model.why_not_extendable)));
  }
  const name = el("input", { pattern: NAME_PATTERN, title: "Letters, digits, . _ and -" });
  const batch = el("select", el("option", { value: "" }, "None"));
  const everything = el("input", { type: "checkbox" });
  const train = el("button.primary", "Train");
  const trouble = el("div.slot");
  const preview = trainingPreview(model, signal);
  const look = () =>
    attempt(trouble, "There is no preview", () => preview.refresh(batch.value || null));
  batch.addEventListener("change", look);
  look();

  async function start(json) {
    if (await preview.refresh(json.batch_id)) {
      throw new Error("There are new names. Tick those to learn, and press Train again.");
    }
    const confirmed_names = preview.confirmed();
    onStarted(await call("POST", TRAININGS, { json: { ...json, confirmed_names } }));
  }

  function onsubmit(event) {
    event.preventDefault();
    const json = { base: model.id, name: name.value || null, batch_id: batch.value || null };
    if (everything.checked) json.holdout = 0;
    attempt(trouble, "The training did not start", async () => {
      train.disabled = true;
      await start(json).finally(() => (train.disabled = false));
    });
  }

  const options = el(
    "details",
    el("summary", "Options"),
    el(
      "div.stack.close",
      el("label.field", "Also learn the labels of a collection", batch),
      el("label.field", "Name of the new model", name),
      el("label.check", everything, "Learn from every plant, and make no comparison"),
    ),
  );
  const listCollections = () =>
    attempt(trouble, "The collections could not be listed", async () => {
      const { items } = await get("/v1/batches", {}, signal);
      batch.append(...items.filter((each) => each.done && !isAtWork(each)).map(collectionOption));
    });
  options.addEventListener("toggle", listCollections, { once: true });
  // A field that is at fault cannot say so while it is folded away.
  name.addEventListener("invalid", () => (options.open = true));
  const parts = [el("p", ABOUT), preview.element, options, el("div.row", train), trouble];
  return el("form.stack", { onsubmit }, parts);
}

function collectionOption({ id, filename, done }) {
  return el("option", { value: id }, `${filename} (${counted(done, "plant")})`);
}

function trainingCard(first, models, signal) {
  const url = `${TRAININGS}/${first.id}`;
  const state = el("div.stack");
  const ending = el("p.unseen", { role: "status" });
  const trouble = el("div.slot");
  const cancel = button("Cancel training", () =>
    attempt(trouble, "The training was not cancelled", async () => {
      draw(await call("POST", `${url}/cancel`));
    }),
  );
  const element = el("div.stack.panel", state, el("div.row.slot", cancel), ending, trouble);

  function draw(training) {
    // An answer that was on its way when the training was cancelled is out of date.
    if (element.hasAttribute("data-ended")) return training;
    element.toggleAttribute("data-ended", !isAtWork(training));
    if (!isAtWork(training) || !mayAdminister()) cancel.remove();
    // Only the end is spoken, not every step.
    ending.textContent = isAtWork(training) ? "" : `The training is ${training.status}.`;
    redraw(state, isAtWork(training) ? progress(training) : ended(training, models, trouble));
    return training;
  }

  draw(first);
  if (isAtWork(first)) {
    const read = async () => draw(await get(url, {}, signal));
    attempt(trouble, "The training could not be read", () => follow(read, trouble, signal));
  }
  return element;
}

function progress({ progress: { stage, done, total }, warnings }) {
  const extent = total > 1 ? { max: total, value: done } : {};
  return [
    el("p", total > 1 ? `${stage}: ${number(done)} of ${number(total)}` : `${stage}…`),
    el("progress", { "aria-label": "Training", ...extent }),
    cautions(warnings),
  ];
}

function ended(training, models, trouble) {
  const { status, error, model: id, model_name: name } = training;
  if (status === "cancelled") return el("p", "The training was cancelled, and made no model.");
  if (status === "failed") {
    return notice("failure", "The training failed", el("p", sentence(error.message)));
  }
  if (!name) return el("p", "The model that the last training made has been removed.");
  const active = models.some((model) => model.id === id && model.active);
  const offer = (isAdvised) =>
    mayAdminister() && !active && el("div.row", activateButton(id, name, trouble, isAdvised));
  return [
    el("h3", "New model: ", el("a", { href: address(`/manage/${id}`) }, name)),
    outcome(training, offer),
  ];
}

function outcome(training, offer = () => null) {
  const { used, verdict, comparison, calibration, warnings, updated_at } = training;
  if (calibration) return [calibrationView(calibration), cautions(warnings), offer(true)];
  if (!used) return [verdictView(verdict), cautions(warnings), offer(true)];
  return [
    comparisonView(comparison, offer),
    verdict && verdictView(verdict),
    cautions(warnings),
    el(
      "p.quiet",
      when(updated_at),
      `: it learned from ${counted(used.images, "image")} of ${counted(used.plants, "plant")}`,
      used.held_out ? `, and ${number(used.held_out)} more stayed out of it.` : ".",
    ),
  ];
}

function verdictView({ grade, headline, summary }) {
  const lines = summary.map((line) => el("p", line));
  return notice(TONES[grade], headline, lines);
}

function cautions(warnings) {
  const lines = warnings.map(({ message }) => el("p", sentence(message)));
  return lines.length > 0 && notice("caution", null, lines);
}
