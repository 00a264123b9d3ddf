// A collection's plants as pictures: by group, or narrowed by a filter. More come as one scrolls.

import { BATCHES } from "../collections/progress.js";
import { undoUpload } from "../determinations/upload.js";
import { call, withQuery } from "../shared/api.js";
import { riskOf } from "../shared/cut.js";
import { determiner } from "../shared/determiner.js";
import { button, el, redraw } from "../shared/dom.js";
import { isAtWork } from "../shared/follow.js";
import { attempt, failure } from "../shared/notices.js";
import { counted, number, sentence, taxon } from "../shared/wording.js";
import { filterBar } from "./filter-bar.js";
import { countIn, pages, readPlants, reviewAddress } from "./filters.js";
import { groupSection } from "./group.js";
import { cardOf, pictureStore, tile, tileGrid } from "./tiles.js";
import { undoBar } from "./undoing.js";

const PAGE_SIZE = 70;
const UNLISTED = "The plants could not be listed";
const KEYS = [
  ["N", "starts naming"],
  ["→", "takes the guess"],
  ["Enter", "names and moves on"],
  ["↓", "goes to a picture"],
  ["Space", "takes it out"],
  ["+", "enlarges it"],
  ["Ctrl Z", "undoes"],
];

/** `recount()` has the batch read again, and given to `update`. */
export function reviewGrid(batchId, model, query, recount, signal) {
  const bar = filterBar(batchId, model, query, reload, signal);
  const undoing = undoBar(signal);
  const picture = pictureStore(signal);
  const oneByOne = el("a.button.primary");
  const confirming = button("", confirmLabels);
  const body = el("div.stack.plants");
  const end = el("div");
  const trouble = el("div.slot");
  const nearEnd = new IntersectionObserver(
    (entries) => entries.at(-1).isIntersecting && showMore().catch(offerReload),
    { rootMargin: "1500px" },
  );
  signal.addEventListener("abort", () => nearEnd.disconnect());
  let batch, listing, drawnProgress;

  /** Gives the next elements to add, or none when it has added to the last one. */
  async function* pieces(place, sections) {
    const isNarrowed = Object.entries(place).some(([name, value]) => name !== "show" && value);
    if (place.show === "all" && !isNarrowed && !isAtWork(batch)) yield* groups(sections);
    if (!sections.length) return yield* tiles(place);
    if (batch.failed) yield* tiles({ ...place, status: "failed" }, "Failed");
    if (batch.cancelled) yield* tiles({ ...place, status: "cancelled" }, "Cancelled");
  }

  async function* groups(sections) {
    // One group is enough to open with, and a full page is a thousand plants.
    const found = pages(`${BATCHES}/${batchId}/groups`, {}, signal, { limit: 1 });
    for await (const { items, version } of found) {
      for (const group of items) {
        sections.push(groupSection(group, { batchId, version, model, picture, onNamed, signal }));
        yield [sections.length === 1 && keyList(), sections.at(-1).element].filter(Boolean);
      }
    }
  }

  async function* tiles(place, title) {
    const grid = tileGrid(title ?? "Plants");
    const element = el("div.stack.close", title && el("h3", title), grid.element);
    const plantTile = (card) => {
      const href = reviewAddress(batchId, place, card.id);
      return tile(card, { href, picture: picture(card.thumbnail_url) });
    };
    for await (const { items } of readPlants(batchId, place, PAGE_SIZE, signal)) {
      grid.add(items.map((plant) => plantTile(cardOf(plant, model))));
      if (items.length) yield body.contains(element) ? [] : [element];
    }
  }

  async function load() {
    const sections = [];
    const own = (listing = { sections, pieces: pieces(bar.place(), sections) });
    nearEnd.disconnect();
    const first = await own.pieces.next();
    if (own !== listing) return;
    redraw(body, first.value ?? el("p.empty", emptyWords(batch, bar.place())));
    nearEnd.observe(end);
  }

  /** Whether there was more. */
  async function showMore() {
    const own = listing;
    const { value, done } = await own.pieces.next();
    if (own !== listing) return false;
    nearEnd.disconnect();
    if (done) return false;
    body.append(...value);
    // Observed anew, it reports at once if the end is still near.
    nearEnd.observe(end);
    return true;
  }

  function reload() {
    drawActions();
    return attempt(trouble, UNLISTED, load);
  }

  function offerReload(error) {
    if (!signal.aborted) redraw(trouble, failure(UNLISTED, error, reload));
  }

  async function onNamed({ upload_id, recorded, kept, species, warning }, section, ids) {
    const words = [
      [`Named ${counted(recorded, "plant")} `, taxon(species ?? "none of these"), ". "],
      kept > 0 && `${counted(kept, "plant keeps its", "plants keep their")} name. `,
      warning && sentence(warning.message),
    ];
    const restore = async () => {
      await (section.element.isConnected ? section.refresh(ids).then(section.focus) : load());
    };
    record(upload_id, words, restore);
    await Promise.all([section.refresh([]), moveOn(section)]);
    // The new names under its pictures may have changed its height.
    document.activeElement.closest(".group")?.scrollIntoView();
  }

  async function moveOn(section) {
    const { sections } = listing;
    const next = () => sections.slice(sections.indexOf(section) + 1).find((each) => each.isOpen());
    while (!next()?.element.isConnected && (await showMore()));
    if (next()) next().focus();
    else bar.focus();
  }

  function onKey(event) {
    const isFree = !event.target.closest("input, select, dialog, .group");
    if (event.key !== "n" || event.ctrlKey || event.metaKey || !isFree) return;
    event.preventDefault();
    if (listing.sections.length) moveOn(null).catch(offerReload);
  }

  function confirmLabels() {
    attempt(trouble, "The labels were not confirmed", async () => {
      const url = withQuery(`${BATCHES}/${batchId}/labels/confirm`, riskOf(bar.place()));
      confirming.disabled = true;
      const { upload_id, recorded } = await call("POST", url, {
        json: { determined_by: determiner() },
      }).finally(() => (confirming.disabled = false));
      record(upload_id, `Confirmed ${counted(recorded, "label")}.`, load);
      bar.focus();
      await load();
    });
  }

  function record(uploadId, words, restore) {
    recount();
    if (!uploadId) return undoing.say(words);
    undoing.add(words, async () => {
      const { restored } = await undoUpload(uploadId);
      recount();
      await restore();
      return `Undone: ${counted(restored, "plant is", "plants are")} as before.`;
    });
  }

  function drawActions() {
    const { reason } = bar.place();
    const doubtful = { show: "needs_review", reason, ...riskOf(bar.place()) };
    const [waiting, agreeing] = [countIn(batch, doubtful), batch.review.labels_to_confirm];
    oneByOne.href = reviewAddress(batchId, doubtful);
    oneByOne.textContent = `Review ${number(waiting)} one by one`;
    oneByOne.hidden = !waiting;
    confirming.textContent = `Confirm ${counted(agreeing, "label that agrees", "labels that agree")}`;
    confirming.hidden = !agreeing || isAtWork(batch);
  }

  async function update(latest) {
    batch = latest;
    bar.draw(batch);
    drawActions();
    const { status, total, done, failed, unknown_share_basis: basis } = batch;
    const progress = JSON.stringify([status, total, done, failed, basis, riskOf(bar.place())]);
    // While the work goes on, someone who has scrolled down is not sent back to the top.
    const isReading = isAtWork(batch) && body.isConnected && body.getBoundingClientRect().top < 0;
    if (progress === drawnProgress || isReading) return;
    await load();
    while (query.at && !body.querySelector(`#${CSS.escape(query.at)}`) && (await showMore()));
    drawnProgress = progress;
  }

  document.addEventListener("keydown", onKey, { signal });
  const element = el(
    "section.stack.collection",
    el("h2.unseen", "Plants"),
    el("div.row.actions", oneByOne, confirming),
    [bar.element, trouble, body, end, undoing.element],
  );
  return { element, update, recut: bar.recut, link: bar.link };
}

function keyList() {
  const keys = KEYS.map(([key, effect]) => el("li", el("kbd", key), ` ${effect}`));
  return el("ul.keys.pointer-only", { "aria-label": "Keys" }, keys);
}

function emptyWords(batch, { show, q }) {
  if (q) return `No plant here has “${q}”.`;
  if (isAtWork(batch)) return "None so far.";
  const words = show === "needs_review" ? "Nothing is left to review" : "No plants here";
  return batch.review.audit_pending ? `${words}, apart from the blind audit.` : `${words}.`;
}
