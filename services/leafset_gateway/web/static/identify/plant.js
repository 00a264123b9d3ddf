// One plant: its answer beside its leaves, and what a person can do to either.

import { reviewBar } from "../collections/review-bar.js";
import { get } from "../shared/api.js";
import { isBlind } from "../shared/blind.js";
import { mayCurate } from "../shared/caller.js";
import { cutOf } from "../shared/cut.js";
import { button, el, factList } from "../shared/dom.js";
import { follow, isAtWork } from "../shared/follow.js";
import { modelDetails } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { nouns } from "../shared/organs.js";
import { address, amendAddress, go } from "../shared/router.js";
import { idempotencyHeader } from "../shared/upload.js";
import { plantName, when } from "../shared/wording.js";
import { answerPanel } from "./answer.js";
import { assurancePanel } from "./assurance.js";
import { leavesPanel } from "./leaves.js";
import { openMarking } from "./marking.js";
import { particularsPanel } from "./particulars.js";
import * as requests from "./requests.js";

export async function showPlant({ id, query, signal }) {
  const url = `${requests.PLANTS}/${id}`;
  let cut = cutOf(query);
  let plant = await get(url, cut, signal);
  if (isBlind(plant)) return toAudit(plant);
  const judgedBy = (plant.determination ?? plant.previous_determination)?.shown;
  // A plant that was judged opens as it was seen then, unless the address asks for another set.
  if (judgedBy && !query.confidence && !query.method) {
    cut = cutOf(judgedBy);
    plant = await get(url, cut, signal);
  }
  const model = await modelDetails(plant.model, signal);
  const { one, many } = nouns(model);
  const trouble = el("div.slot");
  const newPlant = el("a.button", "New plant");
  let reading = null;

  const actions = {
    add: (images) => {
      const headers = idempotencyHeader();
      attempt(answer.progress, `The ${many} were not added`, async () => {
        await requests.addLeaves(answer.progress, plant, images, headers);
        refresh();
      });
    },
    mark: (leaf) =>
      openMarking(leaf, model, signal, async (marks) => {
        await requests.markLeaf(plant, leaf, marks);
        refresh();
      }),
    tag: (leaf, organ, onRefusal) =>
      attempt(leaves.progress, "The tag was not saved", async () => {
        await requests.tagLeaf(plant, leaf, organ).catch((error) => {
          onRefusal();
          throw error;
        });
        refresh();
      }),
    leaveOut: (leaf, position, wanted) =>
      attempt(leaves.progress, `The leaf was not ${wanted ? "left out" : "taken back"}`, () =>
        requests.leaveOut(plant, leaf, position, wanted).finally(refresh),
      ),
    remove: (leaf) =>
      confirm(`Remove ${leaf.filename} from this plant?`) &&
      attempt(leaves.progress, `The ${one} was not removed`, async () => {
        await requests.removeLeaf(plant, leaf);
        leaves.focus();
        refresh();
      }),
    determine: (given) =>
      attempt(answer.trouble, "Your answer was not recorded", () =>
        requests.determine(plant, given).finally(refresh),
      ),
    undo: () => takeBack(requests.undo),
    withdraw: () => takeBack(requests.withdraw),
  };
  const takeBack = (request) =>
    attempt(answer.trouble, "Your answer was not taken back", async () => {
      await request(plant).finally(refresh);
      answer.focus();
    });
  const leaves = leavesPanel(model, actions, signal);
  const assurance = assurancePanel(model, recut, Boolean(query.confidence));
  const answer = answerPanel(model, assurance, actions, signal);
  const amend = (changes) => requests.amendPlant(plant, changes).then(refresh);
  const particulars = particularsPanel(model, amend, signal);

  function draw() {
    particulars.draw(plant);
    leaves.draw(plant);
    answer.draw(plant);
    newPlant.href = address("/", { checklist: plant.checklist });
  }

  function recut(change) {
    // With its level, the address says that this set was asked for.
    cut.confidence ??= plant.result?.confidence;
    amendAddress(Object.assign(cut, change));
    refresh();
  }

  /** Supersedes any earlier reading, so that a slow answer cannot replace a newer one. */
  function refresh() {
    reading?.abort();
    reading = new AbortController();
    const stop = AbortSignal.any([signal, reading.signal]);
    const read = async () => {
      const latest = await get(url, cut, stop);
      stop.throwIfAborted();
      if (isBlind(latest)) {
        toAudit(latest);
      } else {
        plant = latest;
        draw();
      }
      return latest;
    };
    attempt(trouble, "The plant could not be read", () => follow(read, trouble, stop));
  }

  function discard() {
    if (!confirm("Delete this plant, its images and its determination?")) return;
    attempt(trouble, "The plant was not deleted", async () => {
      await requests.deletePlant(plant);
      if (!signal.aborted) go(address(plant.batch_id ? `/collections/${plant.batch_id}` : "/"));
    });
  }

  draw();
  if (isAtWork(plant)) refresh();
  return el(
    "div.stack.close",
    el("div.titlebar", el("h1.plant-name", plantName(plant)), !plant.batch_id && newPlant),
    trouble,
    el("div.plant", answer.element, leaves.element),
    particulars.element,
    columnsOf(plant),
    plant.batch_id && mayCurate() && reviewBar(plant, query, signal),
    el(
      "p.quiet.colophon",
      el("span", when(plant.created_at)),
      el("a", { href: address(`/model/${model.id}`) }, `Model: ${model.name}`),
      mayCurate() && button("Delete this plant", discard, { class: "link" }),
    ),
  );
}

/** The audit leads back here once the plant has been named. */
function toAudit({ id }) {
  location.replace(address(`/audit/${id}`, { back: location.hash }));
  return el("h1", "In the blind audit");
}

function columnsOf(plant) {
  const facts = factList(plant.columns ?? {});
  return facts && el("details", el("summary", "From the spreadsheet"), facts);
}
