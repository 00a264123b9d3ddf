// A model's species, with a search box.

import { el } from "../shared/dom.js";
import { gbifLink } from "../shared/models.js";
import { thumbnail } from "../shared/pictures.js";
import { number, taxon } from "../shared/wording.js";

export function speciesTable({ species }, signal) {
  const rows = species.map((each) => row(each, signal));
  const terms = species.map((each) => folded([each.name, each.common_name, each.family].join(" ")));
  const tally = el("p.quiet.slot", { role: "status" });

  function oninput({ target }) {
    const words = folded(target.value).split(/\s+/).filter(Boolean);
    rows.forEach((each, index) => {
      each.hidden = !words.every((word) => terms[index].includes(word));
    });
    const found = rows.filter((each) => !each.hidden).length;
    tally.textContent = words.length ? `${number(found)} of ${number(rows.length)} species` : "";
  }

  const headings = ["Species", "Plants", "Leaves"];
  return el(
    "section.stack",
    el("h2", "Species"),
    el("label.field", "Find by name or family", el("input", { type: "search", oninput })),
    tally,
    el(
      "table.species",
      el(
        "thead",
        el(
          "tr",
          headings.map((heading) => el("th", { scope: "col" }, heading)),
        ),
      ),
      el("tbody", rows),
    ),
  );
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
        species.pictures.length > 0 && thumbnail(species.pictures[0], "", signal),
        el(
          "span.lines",
          el("span", taxon(species.name), el("small.quiet", ` ${species.authorship ?? ""}`)),
          el(
            "small.quiet",
            details.map((detail) => `${detail} · `),
            gbifLink(species),
          ),
        ),
      ),
    ),
    el("td", number(species.plants)),
    el("td", number(species.leaves)),
  );
}

function folded(text) {
  return text
    .normalize("NFD")
    .replace(/\p{Diacritic}/gu, "")
    .toLowerCase();
}
