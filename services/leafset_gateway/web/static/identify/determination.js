// The answers besides picking a card, and the answer that is on record.

import { button, el } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { notice } from "../shared/notices.js";
import { taxon, when } from "../shared/wording.js";

export function otherAnswers(model, determine) {
  const name = el("input", {
    list: "known-species",
    required: true,
    maxlength: 255,
    autocomplete: "off",
    spellcheck: "false",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    determine(name.value);
  };
  const form = el(
    "form.row.other-name",
    { onsubmit, hidden: true },
    el("label.field", "Scientific name, known to the model or not", name),
    el(
      "datalist",
      { id: "known-species" },
      model.species.map((each) => el("option", each.name)),
    ),
    el("button", "Record"),
  );
  const none = button("None of these", () => determine(null));
  const opener = button("Name it yourself…", toggleForm, { "aria-expanded": "false" });
  const element = el("div.stack", el("div.row", none, opener), form);

  function toggleForm() {
    form.hidden = !form.hidden;
    opener.ariaExpanded = String(!form.hidden);
    if (!form.hidden) name.focus();
  }

  function draw(plant) {
    element.hidden = isAtWork(plant);
    none.hidden = !plant.result;
  }

  return { element, draw };
}

export function recordedAnswer({ determination }) {
  if (!determination) return null;
  const { species, in_set, shown, determined_at } = determination;
  const box = notice(
    "good",
    species ? ["Determined as ", taxon(species)] : "Determined as none of these",
    el(
      "p",
      "Recorded ",
      when(determined_at),
      species && shown && !in_set ? ". It was outside the set." : ".",
      " Answer again to change it.",
    ),
  );
  box.classList.add("recorded");
  return box;
}
