// The client's taxonomy: loading it, what it does to the model's species, and looking names up.

import { call, get, withQuery } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { acceptDrops, fileButton, saveFile } from "../shared/files.js";
import { forgetModelDetails } from "../shared/models.js";
import { attempt, working } from "../shared/notices.js";
import { address, reopen } from "../shared/router.js";
import { searchField } from "../shared/search.js";
import { formOf } from "../shared/upload.js";
import { counted, number, sentence, taxon, when } from "../shared/wording.js";

const TAXONOMY = "/v1/taxonomy";
const LISTED = 20;
const ABOUT =
  "Your accepted names, ids and synonyms. Results, label checks, determinations, checklists and " +
  "training then follow them.";
const FORMAT =
  "An Excel, CSV or JSON file with the columns name, taxon_id and synonyms, or a published " +
  "flora, also zipped. Only the name is needed. The whole world’s takes some minutes.";

export async function showTaxonomy({ signal }) {
  const summary = await get(`${TAXONOMY}/summary`, {}, signal);
  const trouble = el("div.slot");

  const act = (title, action) =>
    attempt(trouble, title, async () => {
      trouble.append(working("Working…"));
      await action();
      trouble.replaceChildren();
    });
  const change = (title, method, options) =>
    act(title, async () => {
      await call(method, TAXONOMY, options);
      forgetModelDetails();
      if (!signal.aborted) reopen();
    });

  function load([file]) {
    if (summary.count && !confirm(`Replace your taxonomy with ${file.name}?`)) return;
    change("The taxonomy was not changed", "PUT", { form: formOf({ file }) });
  }

  const discard = () =>
    confirm("Delete your taxonomy? Results will have the model’s names again.") &&
    change("The taxonomy was not deleted", "DELETE");

  const download = () =>
    act("There is no file to save", async () => {
      const file = await call("GET", withQuery(TAXONOMY, { format: "csv" }), { asBlob: true });
      saveFile(file, "taxonomy.csv", signal);
    });

  const picker = fileButton(summary.count ? "Replace it…" : "Choose a file", {}, load, {
    class: !summary.count && "primary",
  });
  const own = [button("Download it", download), button("Delete it", discard, { class: "link" })];
  const zone = el(
    "div.dropzone",
    el("p.invitation", sizeWords(summary)),
    el("div.row", picker, summary.count > 0 && own),
    el("p.quiet", summary.count ? ["Loaded on ", when(summary.updated_at), "."] : FORMAT),
    trouble,
  );
  acceptDrops(zone, load, signal);
  return el(
    "div.stack.narrow",
    el("h1", "Taxonomy"),
    el("p.lead", ABOUT),
    zone,
    summary.left_out.map(({ message }) => el("p.quiet", sentence(message))),
    el(
      "p.quiet",
      "To name many plants at once, by name or by id: ",
      el("a", { href: address("/determinations") }, "Upload determinations"),
    ),
    summary.count > 0 && [effectOnModel(summary.model), await lookUp(signal)],
  );
}

function sizeWords({ count, synonym_count }) {
  if (!count) return "Drop your taxonomy here";
  return `${counted(count, "accepted name")} and ${counted(synonym_count, "synonym")}`;
}

function effectOnModel({ listed, renamed, unlisted }) {
  const renaming = ({ name, model_species: own }) =>
    el("li", taxa(own), own.length > 1 ? " are merged as " : " becomes ", taxon(name));
  return el(
    "section.stack",
    el("h2", "The active model’s species"),
    el("p", `Your taxonomy has ${number(listed)} of its ${number(listed + unlisted.length)}.`),
    renamed.length > 0 && el("ul", renamed.map(renaming)),
    unlisted.length > 0 &&
      el(
        "details",
        el("summary", "The others keep the model’s names. Add any that are synonyms of yours."),
        el(
          "ul.names",
          unlisted.map((name) => el("li", taxon(name))),
        ),
      ),
  );
}

async function lookUp(signal) {
  const found = el("div.stack.close");
  const tally = el("p.quiet", { role: "status" });

  async function load(q, stop) {
    const { items } = await get(`${TAXONOMY}/names`, { q, limit: LISTED }, stop);
    const more = items.length === LISTED ? "The first " : "";
    tally.textContent = `${more}${counted(items.length, "name")}.`;
    redraw(found, items.length > 0 && taxaTable(items));
  }

  const search = (q, stop) => attempt(found, "The names could not be listed", () => load(q, stop));
  await load("", signal);
  const field = searchField("Find a name, a synonym or an id", "", search, signal);
  return el("section.stack", el("h2", "Names"), field.element, tally, found);
}

function taxaTable(items) {
  const head = ["Accepted name", "Id", "Synonyms", "Common names"].map((title) =>
    el("th", { scope: "col" }, title),
  );
  const line = ({ name, authorship, taxon_id, synonyms, common_name, common_names }) =>
    el(
      "tr",
      el("th", { scope: "row" }, taxon(name), authorship && el("small", ` ${authorship}`)),
      el("td.taxon-id", taxon_id),
      el("td", taxa(synonyms)),
      el("td", commonNames(common_name, common_names)),
    );
  return el("table", el("thead", el("tr", head)), el("tbody", items.map(line)));
}

function taxa(names) {
  return names.map((name, index) => [index > 0 && ", ", taxon(name)]);
}

/** The most usual one in each language. */
function commonNames(usual, byLanguage) {
  const stated = Object.entries(byLanguage).map(([tag, [name]]) => `${name} (${tag})`);
  return stated.join(", ") || usual;
}
