// How far the blind audit has got, and the plants on which the model was wrong.

import { changeAudit } from "../audit/requests.js";
import { get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt, notice } from "../shared/notices.js";
import { thumbnail } from "../shared/pictures.js";
import { address, reopen } from "../shared/router.js";
import { counted, number, percent, taxon } from "../shared/wording.js";

// So many named plants show a fall from 95% to 85%.
const ENOUGH = 150;
const MISSES_AT_A_TIME = 14;

export function auditProgress({ audit, models }) {
  const trouble = el("div.slot");
  const turnOn = () =>
    attempt(trouble, "The audit was not turned on", () => changeAudit({}).then(() => reopen()));
  if (!audit.enabled) {
    const share = percent(audit.share);
    return notice(
      "caution",
      "The blind audit is off",
      el("p", `Only it can tell how often answers are right. You name ${share} of new plants.`),
      button("Turn the audit on", turnOn, { class: "primary" }),
      trouble,
    );
  }
  const named = models.reduce((sum, model) => sum + model.audit.named, 0);
  const waiting = audit.waiting ? `Name the ${number(audit.waiting)} waiting` : "Audit settings";
  const outlook = named < ENOUGH && `About ${number(ENOUGH - named)} more give a firm verdict. `;
  return el(
    "div.stack.close.panel.audit-progress",
    el("p", el("strong", `${counted(named, "plant has", "plants have")} been named blind.`)),
    el("progress", { max: ENOUGH, value: named, "aria-label": "Plants named blind" }),
    el("p", outlook, el("a", { href: address("/audit") }, waiting)),
  );
}

/** Nothing, while there are none. */
export async function auditMisses(signal) {
  const [list, more] = [el("ul.tiles.misses"), el("div.slot")];

  async function load(cursor) {
    const query = { cursor, limit: MISSES_AT_A_TIME };
    const { items, next_cursor } = await get("/v1/audit/misses", query, signal);
    list.append(...items.map((plant) => miss(plant, signal)));
    const next = () => attempt(more, "The misses could not be listed", () => load(next_cursor));
    redraw(more, next_cursor && button("Show more", next));
  }

  await load(null);
  const heading = el("h2", "Where the model missed");
  return list.hasChildNodes() && el("section.stack", heading, list, more);
}

function miss({ id, leaves: [leaf], naming, answer }, signal) {
  const said = answer.accepted_taxon?.name ?? answer.confidence_set[0].species;
  const lines = [
    taxon(naming.species),
    el("small.quiet", answer.accepted_taxon ? "Accepted as " : "Taken for ", taxon(said)),
  ];
  const picture = leaf && thumbnail(leaf.thumbnail_url, "", signal);
  return el("li", el("a", { href: address(`/audit/${id}`) }, picture, el("span.lines", lines)));
}
