// A model's species, with a search that says plainly when a name is not among them.

import { el, redraw } from "../shared/dom.js";
import { findSpecies, gbifLink } from "../shared/models.js";
import { attempt } from "../shared/notices.js";
import { pictureCredit, referencePicture } from "../shared/references.js";
import { amendAddress } from "../shared/router.js";
import { searchField } from "../shared/search.js";
import { number, taxon } from "../shared/wording.js";

const MOST_FOUND = 1000;

/** `onFound` is given the names that a search has found. */
export function speciesTable(model, firstText, onFound, signal) {
  const rows = new Map(model.species.map((each) => [each.name, row(each, signal)]));
  const body = el("tbody", [...rows.values()]);
  const finding = el("p.finding.slot", { role: "status" });
  const trouble = el("div.slot");
  const headings = ["Species", "Plants", "Images"].map((each) => el("th", { scope: "col" }, each));
  const table = el("table.species", el("thead", el("tr", headings)), body);

  const find = (text, stop) =>
    attempt(trouble, "The search failed", async () => {
      const found = await findSpecies(model, text, MOST_FOUND, stop);
      const names = found.items.map(({ name }) => name);
      redraw(body, text ? names.map((name) => rows.get(name)) : [...rows.values()]);
      table.hidden = !body.hasChildNodes();
      redraw(finding, text && findingWords(text, found, rows.size));
      onFound(new Set(names));
    });

  function search(text, stop) {
    amendAddress({ q: text || null });
    find(text, stop);
  }

  if (firstText) find(firstText, signal);
  return el(
    "section.stack",
    { id: "species" },
    el("h2", "Species"),
    searchField("Find by name or family", firstText, search, signal).element,
    finding,
    trouble,
    table,
  );
}

function findingWords(text, { match, items }, speciesCount) {
  const kinds = new Set(items.map(({ kind }) => kind));
  if (match) {
    const shown = items.find(({ name }) => name === match)?.accepted_name ?? match;
    const name = shown === match ? taxon(match) : [taxon(shown), " as ", taxon(match)];
    return ["The model knows ", name, ". It is marked in the tree."];
  }
  if (kinds.has("partial")) {
    return `${number(items.length)} of ${number(speciesCount)} species, marked in the tree.`;
  }
  const unknown = el("strong", `The model does not know “${text}”.`);
  if (kinds.has("similar")) return [unknown, " These are spelt alike, or related:"];
  if (kinds.has("relative"))
    return [unknown, " It knows these relatives, and may take it for one:"];
  return [unknown, " It may be here under another name: try the genus or the family."];
}

function row(species, signal) {
  const details = [species.common_name, species.family].filter(Boolean);
  return el(
    "tr",
    el(
      "th",
      { scope: "row" },
      el(
        "span.pictured",
        species.pictures.length > 0 && referencePicture(species, 0, "", signal),
        el(
          "span.lines",
          el("span", taxon(species.name), el("small.quiet", ` ${species.authorship ?? ""}`)),
          el(
            "small.quiet",
            details.map((detail) => `${detail} · `),
            gbifLink(species),
          ),
          pictureCredit(species, 0),
        ),
      ),
    ),
    el("td", number(species.plants)),
    el("td", number(species.leaves)),
  );
}
