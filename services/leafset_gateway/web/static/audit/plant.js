// One drawn plant: its pictures and nothing else, until a person has named it.

import { namingForm } from "../identify/naming.js";
import { keyButton } from "../review/choices.js";
import { call, get } from "../shared/api.js";
import { determiner, determinerField } from "../shared/determiner.js";
import { button, el, redraw } from "../shared/dom.js";
import { saveFile } from "../shared/files.js";
import { modelDetails } from "../shared/models.js";
import { attempt, notice } from "../shared/notices.js";
import { observationFacts } from "../shared/observation.js";
import { loadPicture } from "../shared/pictures.js";
import { address, go } from "../shared/router.js";
import { chance, percent, rankedTaxon, taxon, when } from "../shared/wording.js";
import { QUEUE, nextInQueue } from "./requests.js";

const SHOWN_AT_FIRST = 12;
const LISTED = 8;
const ASKING =
  "This plant was drawn at random. Name it from what you see, and the model’s answer follows. " +
  "A later correction stays on the record.";
const HARD_PLANTS =
  "Hard plants matter most. If you cannot tell the species, give the genus or the family.";
const CORRECTING =
  "Correct a slip, or a name that proved wrong. The earlier name stays on the record, and " +
  "monitoring counts the corrections. Do not let the model’s answer change your mind.";

export async function showAuditedPlant({ id, query, signal }) {
  const url = `${QUEUE}/${id}`;
  const plant = await get(url, {}, signal);
  const model = await modelDetails(plant.model, signal);
  const panel = el("section.stack", { tabindex: -1, "aria-label": "Naming", onkeydown });
  const trouble = el("div.slot");
  const back = query.back?.startsWith("#/") ? query.back : address(`/plants/${id}`);

  const send = (method, route, given) =>
    attempt(trouble, "Your naming was not recorded", async () => {
      const json = { ...given, determined_by: determiner() };
      try {
        draw(await call(method, `${url}/${route}`, { json }));
      } catch (error) {
        // Someone else was quicker.
        if (error.status === 409) draw(await get(url, {}, signal));
        throw error;
      }
      panel.focus();
    });

  function nameFields(record) {
    const named = (species, confirmed) => record({ species, confirmed });
    const skip = button("I cannot tell", () => record({ species: null }));
    return [namingForm(model, named, signal, { confirmNew: true }), el("div", skip)];
  }

  function correction() {
    const reason = el("input", { maxlength: 255 });
    const record = (given) => send("POST", "corrections", { ...given, reason: reason.value || null });
    const fields = [el("label.field", "Reason", reason), nameFields(record), determinerField()];
    return el(
      "details",
      el("summary", "Correct this naming"),
      el("div.stack", el("p.hint", CORRECTING), fields),
    );
  }

  const next = () =>
    attempt(trouble, "The queue could not be read", async () => {
      const following = await nextInQueue(signal);
      go(address(following ? `/audit/${following}` : "/audit"));
    });

  /** The panel has the focus after a naming, so that its outcome is read out. */
  function onkeydown({ key, target, repeat }) {
    if (key === "Enter" && target === panel && !repeat) next();
  }

  function draw({ status, naming, answer }) {
    if (status === "waiting") {
      return redraw(
        panel,
        el("p", ASKING),
        nameFields((given) => send("PUT", "naming", given)),
        el("p.hint", HARD_PLANTS),
        determinerField(),
      );
    }
    return redraw(
      panel,
      naming ? [outcome(naming, answer), givenAnswer(answer)] : el("p", "It has left the audit."),
      el(
        "div.row",
        keyButton("Next plant", "Enter", next, { class: "primary" }),
        el("a.button", { href: back }, "Open this plant"),
      ),
      naming && [history(naming), correction()],
    );
  }

  draw(plant);
  // On a phone, the keyboard would cover the plant.
  if (matchMedia("(pointer: fine)").matches) setTimeout(() => panel.querySelector("input")?.focus());
  return el(
    "div.stack",
    el("div.titlebar", el("h1", "Name this plant"), el("a", { href: "#/audit" }, "About the audit")),
    el(
      "div.audited",
      el("div.stack", pictures(plant.leaves, signal), facts(plant)),
      el("div.stack", panel, trouble),
    ),
  );
}

function pictures(leaves, signal) {
  const figures = (from, to) =>
    leaves.slice(from, to).map((leaf, index) => picture(leaf, from + index + 1, signal));
  const list = el("ul.audit-pictures", figures(0, SHOWN_AT_FIRST));
  const reveal = ({ target }) => {
    list.append(...figures(SHOWN_AT_FIRST));
    target.parentNode.remove();
  };
  const more = leaves.length > SHOWN_AT_FIRST;
  return [list, more && el("div", button(`Show all ${leaves.length} images`, reveal))];
}

function picture(leaf, position, signal) {
  const mount = el("div.audit-picture");
  const trouble = el("div.slot");
  const alt = `Image ${position} of the plant`;
  const save = () =>
    attempt(trouble, "There is no file to save", async () => {
      const file = await call("GET", leaf.image_url, { asBlob: true, signal });
      saveFile(file, `image-${position}.${suffixOf(file)}`, signal);
    });
  const load = (url) =>
    attempt(trouble, "The image could not be shown", async () => {
      try {
        redraw(mount, await loadPicture(url, alt, signal));
        mount.classList.toggle("enlarged", url === leaf.image_url);
      } catch (error) {
        if (error.name !== "EncodingError") throw error;
        const saving = button("Save it", save, { class: "link" });
        redraw(trouble, el("p.quiet", "This browser cannot show the file. ", saving));
      }
    });
  load(leaf.thumbnail_url);
  let enlarged = false;
  const toggle = ({ target }) => {
    enlarged = !enlarged;
    target.ariaPressed = String(enlarged);
    mount.tabIndex = enlarged ? 0 : -1;
    load(enlarged ? leaf.image_url : leaf.thumbnail_url);
  };
  const labels = { "aria-label": `Full size of image ${position}`, "aria-pressed": "false" };
  return el("li", mount, button("Full size", toggle, { class: "link", ...labels }), trouble);
}

/** Of the formats that the service reads, PDF is sent without a type. */
function suffixOf({ type }) {
  return type.startsWith("image/") ? type.slice("image/".length) : "pdf";
}

function facts(plant) {
  const known = Object.entries(observationFacts(plant)).filter(([, value]) => value);
  const items = known.map(([title, value]) => el("div", el("dt", title), el("dd", value)));
  return items.length > 0 && el("dl.facts", items);
}

function history(naming) {
  if (!naming.earlier.length) return null;
  const line = ({ species, typed, determined_by, named_at, reason }) =>
    el(
      "li",
      species ? taxon(species) : (typed ?? "Skipped"),
      el("small.quiet", " ", when(named_at), determined_by && ` by ${determined_by}`),
      reason && el("small.quiet", `: ${reason}`),
    );
  const all = [...naming.earlier, naming];
  return el("div.stack.close", el("h2", "Its namings"), el("ol", all.map(line)));
}

function outcome({ species, score }, answer) {
  const title = species ? ["Named as ", taxon(species)] : "Skipped";
  if (!score) {
    const cause = species ? "That is no certain species, genus or family, so the" : "The";
    return notice("plain", title, el("p", `${cause} plant is counted apart from the rates.`));
  }
  const lack = score.known ? "" : `The model, or its checklist, lacks this ${score.rank}. `;
  const known = score.rank === "species" ? "it" : `a species of this ${score.rank}, or “another species”`;
  const held = score.known ? known : "“another species”";
  const isRight = answer.decision === "accept" ? score.first : score.taxon_right;
  const isWrong = isRight === false;
  return notice(
    score.covered && !isWrong ? "good" : "caution",
    title,
    el("p", `${lack}The set ${score.covered ? "held" : "did not hold"} ${held}.`),
    answer.accepted_taxon &&
      isRight !== null &&
      el(
        "p",
        ["The answer was accepted as ", rankedTaxon(answer.accepted_taxon)],
        `, and was ${isWrong ? "wrong" : "right"}.`,
      ),
    !answer.calibrated && el("p", "The answer came with a warning that its level may not hold."),
  );
}

function givenAnswer({ confidence, confidence_set: set, other_species: other }) {
  const line = (words, probability) =>
    el("li", el("span", words), probability != null && el("span", chance(probability)));
  return el(
    "div.stack.close",
    el("h2", `The model’s ${percent(confidence)} set`),
    el(
      "ul.audit-set",
      set.slice(0, LISTED).map((each) => line(taxon(each.species), each.probability)),
      set.length > LISTED && line(`and ${set.length - LISTED} more`),
      other?.in_set && line("Another species", other.probability),
    ),
  );
}
