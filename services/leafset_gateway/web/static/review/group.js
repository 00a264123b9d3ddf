// One group of look-alikes: its pictures with tick boxes, and one name for all that are ticked.

import { BATCHES } from "../collections/progress.js";
import { namingForm } from "../identify/naming.js";
import { call } from "../shared/api.js";
import { determiner } from "../shared/determiner.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";
import { openViewer } from "../shared/viewer.js";
import { counted, number, taxon } from "../shared/wording.js";
import { pages, reviewAddress } from "./filters.js";
import { cardPicture, cardTitle, tile, tileGrid } from "./tiles.js";

// Of a large group, only the ends are shown at first: strangers gather at the doubtful one.
const TYPICAL_SHOWN = 6;
const DOUBTFUL_SHOWN = 28;

/** `onNamed(answer, section)` is told of each naming. `version` is that of the batch's groups. */
export function groupSection(group, { batchId, version, model, picture, onNamed, signal }) {
  const url = `${BATCHES}/${batchId}/groups/${group.number}`;
  const place = { show: "all", group: group.number };
  const wasNamed = group.plants.some((card) => card.determination_basis === "group");
  let cards = group.plants;
  let ticked = new Set(cards.filter(isTickedAtFirst).map(({ id }) => id));
  let isWhole = !group.next_cursor;
  let isUnfolded = false;
  let isSending = false;
  let lastTicked = null;

  const title = el("h3", { id: `group-${group.number}-title` });
  const prompt = new Text();
  const value = trustedName(group);
  const form = namingForm(model, name, signal, { label: prompt, value, verb: "Name them" });
  const field = form.querySelector("input");
  const tickAll = button("", () => tick(cards, ticked.size === 0), { class: "link" });
  const grid = tileGrid(`Plants of group ${group.number}`);
  const trouble = el("div.slot");
  const hint = el("p.quiet", suggestionWords(group, takeSuggestion), " ", tickAll);
  const element = el(
    "div.group",
    { id: `group-${group.number}`, role: "group", "aria-labelledby": title.id, onkeydown },
    el("div.group-head", el("div", title, hint), form),
    trouble,
    grid.element,
  );
  const section = { element, refresh, focus, isOpen: () => ticked.size > 0 };

  /** Not one that has a name or a label of its own, or was taken out when the others were named. */
  function isTickedAtFirst({ determined, label, label_agrees }) {
    const differs = label && !label_agrees && !label.startsWith(group.suggestion?.name);
    return !determined && !differs && !wasNamed;
  }

  function tick(some, wanted) {
    for (const { id } of some) ticked[wanted ? "add" : "delete"](id);
    for (const box of grid.element.querySelectorAll("input")) box.checked = ticked.has(box.value);
    drawHead();
  }

  function plantTile(card, position) {
    const onclick = ({ target, shiftKey }) => {
      const ends = [position, shiftKey ? (lastTicked ?? position) : position];
      tick(cards.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
      lastTicked = position;
    };
    const box = { type: "checkbox", value: card.id, checked: ticked.has(card.id), tabindex: -1 };
    const typical = cards.slice(0, TYPICAL_SHOWN).filter((each) => each !== card);
    return tile(card, {
      href: reviewAddress(batchId, place, card.id),
      picture: picture(card.thumbnail_url),
      tick: el("input", { ...box, onclick, "aria-label": `Include ${cardTitle(card)}` }),
      enlarge: () => openViewer([cardPicture(card)], typical.map(cardPicture), signal),
    });
  }

  function drawTiles() {
    const isFolded = (card, position) =>
      !isUnfolded &&
      position >= TYPICAL_SHOWN &&
      position < cards.length - DOUBTFUL_SHOWN &&
      (card.determined || ticked.has(card.id));
    const tiles = cards.flatMap((card, at) => (isFolded(card, at) ? [] : plantTile(card, at)));
    const folded = cards.length - tiles.length;
    if (folded) {
      const opener = button(`Show ${number(folded)} more like these`, unfold, { tabindex: -1 });
      tiles.splice(TYPICAL_SHOWN, 0, el("li.folded", opener));
    }
    redraw(grid.element);
    grid.add(tiles);
  }

  function unfold() {
    isUnfolded = true;
    drawTiles();
    grid.element.children[TYPICAL_SHOWN].querySelector("input").focus();
  }

  function drawHead() {
    const named = cards.filter(({ determined }) => determined).length;
    const size = counted(Math.max(group.size, cards.length), "plant");
    const progress = named > 0 && `, ${named === cards.length ? "all" : number(named)} named`;
    redraw(title, `Group ${group.number} `, el("small.quiet", size, progress));
    prompt.textContent = `Name for ${counted(ticked.size, "ticked plant")}`;
    tickAll.textContent = ticked.size ? "Untick all" : "Tick all";
    form.hidden = ticked.size === 0;
    form.querySelector("button").disabled = !isWhole;
  }

  /** Reads its plants again. `wanted` are the ids to tick, if not the usual ones. */
  async function refresh(wanted) {
    const latest = [];
    for await (const { items } of pages(`${url}/plants`, {}, signal)) latest.push(...items);
    cards = latest;
    ticked = new Set(wanted ?? cards.filter(isTickedAtFirst).map(({ id }) => id));
    isWhole = true;
    drawTiles();
    drawHead();
  }

  function name(species) {
    if (isSending) return;
    attempt(trouble, "The group was not named", async () => {
      const only = [...ticked];
      const without = cards.map(({ id }) => id).filter((id) => !ticked.has(id));
      // Plants that wait in the blind audit are not shown, and go with the majority.
      const choice = only.length > without.length ? { without } : { only };
      const json = { species, ...choice, version, determined_by: determiner() };
      isSending = true;
      try {
        const answer = await call("POST", `${url}/determination`, { json });
        await onNamed(answer, section, only);
      } finally {
        isSending = false;
      }
    });
  }

  function focus() {
    element.scrollIntoView();
    field.focus({ preventScroll: true });
    field.select();
  }

  function takeSuggestion() {
    field.value = group.suggestion?.name ?? "";
    field.dispatchEvent(new Event("input"));
    field.focus();
  }

  /** A name can be typed from any tile, and the arrow key leads from the name to the tiles. */
  function onkeydown(event) {
    const { key, target, ctrlKey, metaKey } = event;
    if (target === field && key === "ArrowDown") {
      event.preventDefault();
      grid.element.querySelector('[tabindex="0"]').focus();
    } else if (target === field && key === "ArrowRight" && !field.value) {
      takeSuggestion();
    } else if (grid.element.contains(target) && /^(\p{L}|Escape)$/u.test(key)) {
      if (ctrlKey || metaKey) return;
      field.focus();
      field.select();
    }
  }

  if (group.suggestion) field.placeholder = `${group.suggestion.name}?`;
  drawTiles();
  drawHead();
  if (!isWhole) attempt(trouble, "The rest of the group could not be read", refresh);
  return section;
}

/** The model's guess is not filled in unless it was accepted, or Enter alone would record it. */
function trustedName({ suggestion, plants }) {
  const accepted = plants.filter((card) => card.accepted_taxon?.name === suggestion?.name);
  const isTrusted = suggestion?.source !== "model" || accepted.length > plants.length / 2;
  return isTrusted ? suggestion?.name : null;
}

function suggestionWords({ suggestion }, take) {
  if (!suggestion) return "Like no species that the model knows ·";
  const { name, source, plants } = suggestion;
  const said = { determinations: "named", labels: "labelled", model: "most like" }[source];
  return [`${number(plants)} ${said} `, button(taxon(name), take, { class: "link" }), " ·"];
}
