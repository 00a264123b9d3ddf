// What a plant's record says besides its images: place, date, observer, licence and checklist.

import { checklistChoice, checklistLink } from "../checklists/choice.js";
import { listChecklists } from "../checklists/requests.js";
import { mayCurate } from "../shared/caller.js";
import { button, el, factList, redraw } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { observationFacts, observationFields } from "../shared/observation.js";
import { address } from "../shared/router.js";
import { number } from "../shared/wording.js";

/** `save(changes)` stores the fields that the person has changed. */
export function particularsPanel(model, save, signal) {
  const shown = el("div.row.particulars");
  const editor = el("div.slot");
  let plant;

  function draw(latest) {
    plant = latest;
    const lacking = plant.checklist_missing_count;
    const checklist = plant.checklist && [
      checklistLink(plant.checklist, model.id),
      lacking > 0 && el("small.quiet", ` (the model lacks ${number(lacking)} of its species)`),
    ];
    const theirs = address("/history", { observer: plant.observer });
    const observer =
      plant.observer && mayCurate() ? el("a", { href: theirs }, plant.observer) : plant.observer;
    const facts = factList({ ...observationFacts({ ...plant, observer }), Checklist: checklist });
    const label = facts ? "Change these" : "Add a place, date, observer or checklist";
    const opener = button(label, edit, { class: "link", "data-key": "particulars" });
    redraw(shown, facts, mayCurate() && opener);
  }

  function edit() {
    attempt(editor, "The checklists could not be listed", async () => {
      const checklists = await listChecklists(signal);
      const fields = observationFields(plant);
      const checklist = checklistChoice(checklists, plant.checklist, () => {}, signal);
      checklist.setModel(model);
      const values = () => ({ ...fields.values(), checklist: checklist.name });
      const before = values();
      const trouble = el("div.slot");
      const onsubmit = (event) => {
        event.preventDefault();
        attempt(trouble, "The changes were not saved", async () => {
          const changes = Object.entries(values()).filter(([name, now]) => now !== before[name]);
          try {
            if (changes.length) await save(Object.fromEntries(changes));
          } catch (error) {
            fields.showFault(error);
            throw error;
          }
          close();
        });
      };
      const buttons = el("div.row", el("button.primary", "Save"), button("Cancel", close));
      const attributes = { onsubmit, "aria-label": "Place, date, observer and checklist" };
      redraw(
        editor,
        el("form.stack", attributes, fields.element, checklist.element, trouble, buttons),
      );
      shown.hidden = true;
      editor.querySelector("input").focus();
    });
  }

  function close() {
    redraw(editor);
    shown.hidden = false;
    shown.querySelector("button").focus();
  }

  return { element: el("div.particulars-panel", shown, editor), draw };
}
