// The answers besides picking a card, and the answer that is on record.

import { determinerField } from "../shared/determiner.js";
import { button, el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { notice } from "../shared/notices.js";
import { nouns } from "../shared/organs.js";
import { percent, rankedTaxon, taxon, when } from "../shared/wording.js";
import { namingForm } from "./naming.js";

export function otherAnswers(model, determine, signal) {
  const form = namingForm(model, (species) => determine({ species }), signal);
  const label = button("The label is right", () => determine({ label_is_right: true }));
  const none = button("None of these", () => determine({ species: null }));
  let higher = null;
  const onlyHigher = button("", () => determine({ species: higher.name }));
  const opener = button("Name it yourself…", toggleForm, { "aria-expanded": "false" });
  const buttons = el("div.row", label, onlyHigher, none, opener);
  const labelled = el("p.slot");
  const element = el("div.stack.close", labelled, buttons, form, determinerField());
  form.hidden = true;

  function toggleForm() {
    form.hidden = !form.hidden;
    opener.ariaExpanded = String(!form.hidden);
    if (!form.hidden) form.querySelector("input").focus();
  }

  function draw(plant) {
    element.hidden = isAtWork(plant);
    label.hidden = !plant.label;
    redraw(labelled, plant.label && ["Labelled ", taxon(plant.label), "."]);
    none.hidden = !plant.result;
    higher = plant.result?.decision === "review" ? plant.result.accepted_taxon : null;
    onlyHigher.hidden = !higher;
    redraw(onlyHigher, higher && ["Only ", rankedTaxon(higher)]);
  }

  return { element, draw };
}

export function recordedAnswer({ determination }, actions) {
  if (!determination) return null;
  const { species, typed, label_confirmed, in_set, shown, determined_at } = determination;
  const { determined_by, taxon_id } = determination;
  return el(
    "p.recorded",
    ["Determined as ", answerName(determination), " on ", when(determined_at)],
    determined_by && ` by ${determined_by}`,
    label_confirmed ? ", as on its label" : typed !== species && `, typed as “${typed}”`,
    species && shown && !in_set ? ". It was not among the candidates." : ".",
    taxon_id && ` Taxon id: ${taxon_id}.`,
    actions && button("Undo", actions.undo, { class: "link", "data-key": "undo" }),
  );
}

/** A determination holds for the leaves that were judged, so a change to them sets it aside. */
export function reopenedAnswer(plant, model, actions) {
  const earlier = plant.previous_determination;
  if (!earlier) return null;
  const { one, many } = nouns(model);
  const again = () => actions.determine({ species: earlier.typed });
  const box = notice(
    "caution",
    `Reopened: the ${many} have changed`,
    el(
      "p",
      ["It was determined as ", answerName(earlier), " on ", when(earlier.determined_at), ". "],
      `Check that every ${one} is of this plant, and answer again. `,
      "Until then it stays out of the training set.",
    ),
    judgedBy(earlier.shown),
    actions &&
      !isAtWork(plant) &&
      el(
        "div.row",
        button("The answer still holds", again),
        button("Withdraw it", actions.withdraw, { class: "link" }),
      ),
  );
  box.classList.add("reopened");
  return box;
}

function answerName({ species }) {
  return species ? taxon(species) : "none of these";
}

function judgedBy(shown) {
  if (!shown) return null;
  const names = shown.confidence_set.map(({ species }) => taxon(species));
  if (shown.other_species?.in_set) names.push("another species");
  return el(
    "p.judged",
    `Judged by the ${percent(shown.confidence)} set: `,
    names.map((name, index) => [index > 0 && ", ", name]),
    ".",
  );
}
