// What a plant is: the verdict, the next steps, the candidates, and the person's own answer.

import { mayCurate } from "../shared/caller.js";
import { button, el, redraw } from "../shared/dom.js";
import { acceptDrops, imageButtons } from "../shared/files.js";
import { isAtWork } from "../shared/follow.js";
import { nouns } from "../shared/organs.js";
import { thumbnail } from "../shared/pictures.js";
import { enlarger, ownPictures } from "../shared/references.js";
import { openViewer } from "../shared/viewer.js";
import { cautions } from "./assurance.js";
import { speciesCards } from "./cards.js";
import { otherAnswers, recordedAnswer, reopenedAnswer } from "./determination.js";
import { needsMarks } from "./marks-advice.js";
import { speciesLookup } from "./species.js";
import { verdict } from "./verdict.js";

const SLOW_MS = 15_000;

export function answerPanel(model, assurance, actions, signal) {
  const allowed = mayCurate() && actions;
  const portrait = el("div.portrait.slot");
  const headline = el("div.verdict", { "aria-live": "polite", tabindex: -1 });
  const live = () => el("div.slot", { "aria-live": "polite" });
  const [recorded, reopened] = [live(), live()];
  const [marking, progress, trouble] = [el("span.slot"), el("div.slot"), el("div.slot")];
  const remarks = el("div.slot");
  const adding = allowed && imageButtons(`Add a ${nouns(model).one}`, actions.add);
  const cards = speciesCards(model, speciesLookup(model, signal), actions.determine);
  const others = otherAnswers(model, actions.determine, signal);
  const element = el(
    "section.stack.answer",
    { "aria-label": "Result" },
    [el("div.hero", portrait, headline), recorded, trouble],
    [el("div.row.next", marking, adding, assurance.element), progress],
    [reopened, cards.element, remarks, allowed && others.element],
  );
  if (allowed) acceptDrops(element, actions.add, signal);
  let busySince = null;
  const drawn = new Map();

  /** A screen reader would repeat whatever is drawn again, so `content` waits for a change. */
  function announce(region, state, content) {
    if (JSON.stringify(state) !== drawn.get(region)) redraw(region, content());
    drawn.set(region, JSON.stringify(state));
  }

  function draw(plant) {
    const busy = isAtWork(plant);
    busySince = busy ? (busySince ?? Date.now()) : null;
    const slow = busy && Date.now() - busySince > SLOW_MS;
    const { result, error, determination, previous_determination: previous, reasons } = plant;
    const own = ownPictures(plant);
    const enlarge = () => openViewer(own, [], signal);
    const picture = () => enlarger(thumbnail(own[0].url, "", signal), "this plant", enlarge);
    announce(portrait, [own], () => own.length > 0 && picture());
    announce(headline, [busy, slow, result, error, determination, reasons], () =>
      verdict(plant, model, slow),
    );
    announce(reopened, [busy, previous], () => reopenedAnswer(plant, model, allowed));
    announce(recorded, [determination], () => recordedAnswer(plant, allowed));

    const unmarked = allowed && !busy && error && plant.leaves.find(needsMarks);
    const mark = () => actions.mark(unmarked);
    redraw(marking, unmarked && button("Mark the leaf", mark, { class: "primary" }));
    redraw(remarks, result && cautions(plant));
    assurance.draw(plant);
    cards.draw(plant);
    others.draw(plant);
  }

  return { element, trouble, progress, draw, focus: () => headline.focus() };
}
