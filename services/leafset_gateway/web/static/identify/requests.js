// Requests that make or change an identification.

import { call } from "../shared/api.js";
import { cutOf } from "../shared/cut.js";
import { formOf, upload } from "../shared/upload.js";
import { counted } from "../shared/wording.js";

export const PLANTS = "/v1/identifications";

const MOST_LEAVES = 50;

export function identify(slot, images, model, headers) {
  return sendLeaves(slot, PLANTS, { images, model }, headers);
}

export function addLeaves(slot, plant, images, headers) {
  return sendLeaves(slot, `${PLANTS}/${plant.id}/leaves`, { images }, headers);
}

export function markLeaf(plant, leaf, marks) {
  return accepted(call("PATCH", leafUrl(plant, leaf), { json: { marks } }));
}

export function removeLeaf(plant, leaf) {
  return accepted(call("DELETE", leafUrl(plant, leaf)));
}

/** `answer` is `{species}` or `{label_is_right}`. It is kept with the set on the screen. */
export function determine(plant, answer) {
  const json = { ...answer, ...cutOf(plant.result ?? {}), revision: plant.revision };
  return call("PUT", `${PLANTS}/${plant.id}/determination`, { json });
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
      `A plant can have ${MOST_LEAVES} leaves, and these are ${count}. ` +
        "For many plants, upload a zip under Collections.",
    );
  }
  const words = { sending: `Sending ${counted(count, "image")}…`, sent: "Storing…" };
  return accepted(upload(slot, { url: `${url}?wait=0`, form: formOf(fields), headers, ...words }));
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
