// Collections: the form for a new one, above those that are there.

import { listChecklists } from "../checklists/requests.js";
import { get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { follow, isAtWork } from "../shared/follow.js";
import { listModels } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { address } from "../shared/router.js";
import { when } from "../shared/wording.js";
import { collectionForm } from "./form.js";
import { BATCHES, progressWords } from "./progress.js";

const PAGE_SIZE = 20;

export async function showCollections({ query, signal }) {
  const [models, checklists, first] = await Promise.all([
    listModels(signal),
    listChecklists(signal),
    get(BATCHES, { limit: PAGE_SIZE }, signal),
  ]);
  return el(
    "div.stack.narrow",
    el("h1", "Collections"),
    el("p.lead", "Identify many plants at once, then review those that need a person."),
    await collectionForm(models, checklists, query, signal),
    first.items.length > 0 && batchList(first, signal),
    el(
      "p.colophon",
      el("a", { href: address("/audit") }, "Name plants in the blind audit"),
      el("a", { href: address("/determinations") }, "Upload determinations"),
    ),
  );
}

function batchList(first, signal) {
  const list = el("ul.batches");
  const trouble = el("div.slot");
  const more = el("div.slot");

  function add({ items, next_cursor }) {
    const entries = items.map((batch) => entry(batch, trouble, signal));
    // The button that had the focus is gone.
    const older = list.hasChildNodes();
    list.append(...entries);
    if (older) entries[0]?.firstChild.focus();
    const loadMore = () =>
      attempt(more, "They could not be listed", async () => {
        add(await get(BATCHES, { limit: PAGE_SIZE, cursor: next_cursor }, signal));
      });
    redraw(more, next_cursor && button("Show older ones", loadMore));
  }

  add(first);
  return el("section.stack", el("h2", "Uploaded"), trouble, list, more);
}

function entry(batch, trouble, signal) {
  const words = el("span", progressWords(batch));
  if (isAtWork(batch)) {
    const read = async () => {
      const latest = await get(`${BATCHES}/${batch.id}`, {}, signal);
      words.textContent = progressWords(latest);
      return latest;
    };
    attempt(trouble, "Progress could not be read", () => follow(read, trouble, signal));
  }
  return el(
    "li",
    el(
      "a",
      { href: address(`/collections/${batch.id}`) },
      el("span.lines", el("strong", batch.filename), el("small.quiet", when(batch.created_at))),
      words,
    ),
  );
}
