// Requests that make or change an identification.

import { call, get, withQuery } from "../shared/api.js";
import { cutOf } from "../shared/cut.js";
import { determiner } from "../shared/determiner.js";
import { formOf, upload } from "../shared/upload.js";
import { counted } from "../shared/wording.js";

export const PLANTS = "/v1/identifications";

const MOST_LEAVES = 50;

let lastChange = Promise.resolve();

/** `fields` are the form's: `images`, and whatever else is known. */
export function identify(slot, fields, headers) {
  return sendLeaves(slot, PLANTS, fields, headers);
}

/** `changes` are to the place, date, observer or checklist. */
export function amendPlant(plant, changes) {
  return accepted(call("PATCH", `${PLANTS}/${plant.id}?wait=0`, { json: changes }));
}

export function addLeaves(slot, plant, images, headers) {
  return sendLeaves(slot, `${PLANTS}/${plant.id}/leaves`, { images }, headers);
}

export function markLeaf(plant, leaf, marks) {
  return accepted(call("PATCH", leafUrl(plant, leaf), { json: { marks } }));
}

export function tagLeaf(plant, leaf, organ) {
  return inTurn(() => accepted(call("PATCH", leafUrl(plant, leaf), { json: { organ } })));
}

/** Leaves out one leaf of a page, or takes it back. The service takes the page's whole list. */
export function leaveOut(plant, leaf, position, wanted) {
  return inTurn(async () => {
    const { left_out: earlier } = await get(`${PLANTS}/${plant.id}/leaves/${leaf.id}`);
    const left_out = [
      ...earlier.filter((each) => each !== position),
      ...(wanted ? [position] : []),
    ];
    return accepted(call("PATCH", leafUrl(plant, leaf), { json: { left_out } }));
  });
}

export function removeLeaf(plant, leaf) {
  return accepted(call("DELETE", leafUrl(plant, leaf)));
}

/** `answer` is `{species}` or `{label_is_right}`. It is kept with the set on the screen. */
export function determine(plant, answer) {
  const seen = { ...cutOf(plant.result ?? {}), revision: plant.revision };
  const json = { ...answer, ...seen, determined_by: determiner() ?? undefined };
  return call("PUT", `${PLANTS}/${plant.id}/determination`, { json });
}

/** Brings back the answer that the one on the screen replaced. */
export function undo(plant) {
  const { determined_at } = plant.determination;
  return call("POST", withQuery(`${PLANTS}/${plant.id}/determination/undo`, { determined_at }));
}

export function withdraw(plant) {
  return call("DELETE", `${PLANTS}/${plant.id}/determination`);
}

export function deletePlant(plant) {
  return call("DELETE", `${PLANTS}/${plant.id}`);
}

async function sendLeaves(slot, url, fields, headers) {
  const count = fields.images.length;
  if (count > MOST_LEAVES) {
    throw new Error(
      `A plant can have ${MOST_LEAVES} images, and these are ${count}. ` +
        "For many plants, upload a zip under Collections.",
    );
  }
  const words = { sending: `Sending ${counted(count, "image")}…`, sent: "Storing…" };
  return accepted(upload(slot, { url: `${url}?wait=0`, form: formOf(fields), headers, ...words }));
}

/** One after the other, so that a quick second change cannot overtake or undo the first. */
function inTurn(change) {
  lastChange = lastChange.then(change, change);
  return lastChange;
}

function leafUrl(plant, leaf) {
  return `${PLANTS}/${plant.id}/leaves/${leaf.id}?wait=0`;
}

/** A plant with no usable image comes as an error, but it is stored and can be mended. */
async function accepted(request) {
  try {
    return await request;
  } catch (error) {
    if (error.problem?.identification) return error.problem.identification;
    throw error;
  }
}
