// Erasing an observer, and what is then left to do about the models that learned their plants.

import { call, withQuery } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { forgetModelDetails } from "../shared/models.js";
import { attempt, notice } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { counted } from "../shared/wording.js";

const ABOUT_MODELS =
  "These models no longer show their photos or name, but still carry features of their plants. " +
  "Train again, activate the new model, and remove these:";
const ABOUT_BATCHES = "These collections could not be read, and may hold more. Delete them:";

export function erasurePanel(observer, onErased) {
  const url = `/v1/observers/${encodeURIComponent(observer)}`;
  const outcome = el("div.slot", { role: "status" });

  const erase = () =>
    attempt(outcome, "The observer was not erased", async () => {
      const { deleted } = await call("DELETE", withQuery(url, { dry_run: true }));
      const theirs = `${counted(deleted, "plant")}, with their images and determinations`;
      if (!confirm(`Erase ${observer}? This deletes ${theirs}, and cannot be undone.`)) return;
      redraw(outcome, report(await call("DELETE", url)));
      forgetModelDetails();
      onErased();
    });

  return el("div.stack.close", el("div.row", button("Erase this observer", erase)), outcome);
}

function report({ deleted, models, unread_batches }) {
  const modelLinks = models.map(({ id, name }) => item(`/manage/${id}`, name));
  const batchLinks = unread_batches.map((id) => item(`/collections/${id}`, id));
  return notice(
    models.length || unread_batches.length ? "caution" : "good",
    `Deleted ${counted(deleted, "plant")}`,
    models.length > 0 && [el("p", ABOUT_MODELS), el("ul", modelLinks)],
    unread_batches.length > 0 && [el("p", ABOUT_BATCHES), el("ul", batchLinks)],
  );
}

function item(path, label) {
  return el("li", el("a", { href: address(path) }, label));
}
