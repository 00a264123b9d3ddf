// Changing the active model. The service is first asked what that would lose.

import { call, withQuery } from "../shared/api.js";
import { button, el } from "../shared/dom.js";
import { attempt, notice } from "../shared/notices.js";
import { address, reopen } from "../shared/router.js";
import { idempotencyHeader } from "../shared/upload.js";
import { counted, sentence } from "../shared/wording.js";
import { speciesList } from "./comparison.js";

/** The warning, or a failure, goes into `slot`. */
export function activateButton(id, name, slot, isAdvised = false) {
  const activate = changer(`/v1/models/${id}/activate`, "Activate anyway", slot);
  const attributes = { class: isAdvised && "primary", "aria-label": `Activate ${name}` };
  return button("Activate", activate, attributes);
}

export function rollbackButton(name, slot) {
  return button(`Roll back to ${name}`, changer("/v1/models/rollback", "Roll back anyway", slot));
}

/** Pressing the button twice, or again after a lost answer, changes the model once. */
function changer(url, insistence, slot) {
  const title = "The active model was not changed";
  const headers = idempotencyHeader();
  const commit = () => call("POST", url, { headers }).then(() => reopen(address("/manage")));
  const begin = async () => {
    const preview = await call("POST", withQuery(url, { dry_run: true }), { headers });
    if (!preview.warnings.length) return commit();
    const keep = button("Keep the present model", () => slot.replaceChildren());
    const insist = button(insistence, () => attempt(slot, title, commit));
    slot.replaceChildren(warning(preview, el("div.row", keep, insist)));
    keep.focus();
  };
  return () => attempt(slot, title, begin);
}

function warning({ name, species_lost: lost, warnings }, choice) {
  const title = lost?.length
    ? `${name} lacks ${counted(lost.length, "species", "species")} of the active model`
    : `Before ${name} becomes active`;
  const others = warnings.filter(({ code }) => code !== "species_lost");
  const box = notice(
    "caution",
    title,
    lost?.length > 0 && speciesList("No longer named", lost),
    others.map(({ message }) => el("p", sentence(message))),
    choice,
  );
  box.setAttribute("role", "alert");
  return box;
}
