// Making a model from a checklist's names alone.

import { call } from "../shared/api.js";
import { button, el } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";

const ABOUT =
  "A model can know these species by their names, with no photo of them, and takes photos of any " +
  "organ. It only suggests until about a hundred plants of your blind audit have calibrated it. " +
  "The first one downloads 1.6 GB. Nothing changes until you activate it.";

export function floraForm(checklist, onStarted) {
  const trouble = el("div.slot");
  const start = () =>
    attempt(trouble, "The model was not started", async () => {
      make.disabled = true;
      const started = call("POST", "/v1/trainings", { json: { names: checklist } });
      onStarted(await started.finally(() => (make.disabled = false)));
    });
  const make = button("Make a model of these names", start);
  return el("div.stack", el("p", ABOUT), el("div.row", make), trouble);
}
