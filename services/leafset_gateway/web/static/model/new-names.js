// The names that a training would add as species. Anyone can type one, so each must be ticked.

import { get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { address } from "../shared/router.js";
import { counted, taxon } from "../shared/wording.js";

const ABOUT =
  "The model and your taxonomy lack these names. Tick those that are species and spelt rightly. " +
  "Plants with the others are left out.";

export function newNamesField(model, signal) {
  const element = el("div.slot");
  let boxes = new Map();

  /** Gives whether it now shows a name that it did not show before. */
  async function refresh(batch_id) {
    const { items } = await get("/v1/trainings/new-names", { base: model.id, batch_id }, signal);
    const before = boxes;
    const box = (name) => before.get(name) ?? el("input", { type: "checkbox" });
    boxes = new Map(items.map(({ name }) => [name, box(name)]));
    const tickAll = () => {
      for (const { name, resembles } of items) boxes.get(name).checked ||= !resembles;
    };
    const all = items.length > 1 && button("Tick all but likely slips", tickAll, { class: "link" });
    const parts = [el("legend", "New names"), el("p.hint", ABOUT), items.map(line), el("div", all)];
    redraw(element, items.length > 0 && el("fieldset.stack.close", parts));
    return items.some(({ name }) => !before.has(name));
  }

  function line({ name, plants, resembles }) {
    const href = address("/history", { q: name });
    return el(
      "div.row",
      el("label.check", boxes.get(name), taxon(name)),
      el("a", { href }, counted(plants, "plant")),
      resembles && el("span.quiet", "Is it ", taxon(resembles), "?"),
    );
  }

  const confirmed = () => [...boxes.keys()].filter((name) => boxes.get(name).checked);
  return { element, refresh, confirmed };
}
