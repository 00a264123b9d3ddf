// The dialog in which a person gives a leaf's three marks (paper 4.6.2).

import { choices } from "../shared/cut.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt, notice } from "../shared/notices.js";
import { loadPicture } from "../shared/pictures.js";
import { MARKS_COST, marksCostTheLevel } from "./marks-advice.js";
import { markingStage } from "./stage.js";

const STEPS = [
  ["base", "1 Base"],
  ["apex", "2 Apex"],
  ["edge", "3 Edge"],
];
const PROMPTS = {
  base: "Mark the base, where the blade meets the petiole.",
  apex: "Mark the apex, the tip of the blade.",
  edge: "Mark the margin, on either side, where the leaf is widest.",
};
const ALL_PLACED = "All three are placed. Drag a mark to move it.";
const KEYS = "By keyboard: arrows move the cross, Shift makes small steps, and Enter marks.";

/** `save(marks)` sends them, or null to clear them. If it fails, the marks stay to be mended. */
export function openMarking(leaf, model, signal, save) {
  const marks = { ...leaf.marks };
  const firstMissing = () => STEPS.map(([name]) => name).find((name) => !marks[name]) ?? null;
  let wanted = firstMissing();
  let stage = null;

  const prompt = el("p.prompt", { role: "status" });
  const mount = el("div.mount");
  const trouble = el("div.slot");
  const steps = choices("Mark", STEPS, wanted, (name) => {
    wanted = name;
    if (marks[name]) stage?.aimAt(marks[name]);
    draw();
  });
  const submit = (given) =>
    attempt(trouble, "The marks were not saved", async () => {
      await save(given);
      dialog.close();
    });
  const done = button("Use these marks", () => submit(marks), { class: "primary" });
  const dialog = el(
    "dialog.marking",
    { "aria-labelledby": "marking-title", onclose: () => dialog.remove() },
    el(
      "div.stack",
      el("div.titlebar", el("h2", { id: "marking-title" }, "Mark the leaf"), steps),
      marksCostTheLevel(leaf, model) &&
        notice("caution", null, el("p", `${MARKS_COST} Marks can be cleared again.`)),
      prompt,
      mount,
      el("p.quiet.pointer-only", { id: "marking-keys" }, KEYS),
      trouble,
      el(
        "div.row",
        done,
        button("Cancel", () => dialog.close()),
        leaf.marks && button("Clear marks", () => submit(null), { class: "link" }),
      ),
    ),
  );

  function draw() {
    prompt.textContent = PROMPTS[wanted] ?? ALL_PLACED;
    for (const radio of steps.querySelectorAll("input")) radio.checked = radio.value === wanted;
    done.disabled = firstMissing() !== null;
  }

  function placed(byKeyboard) {
    wanted = firstMissing();
    trouble.replaceChildren();
    draw();
    if (byKeyboard && !wanted) done.focus();
  }

  draw();
  document.querySelector("main").append(dialog);
  dialog.showModal();
  // The service's own picture: upright as it sees it, and shown for HEIC and TIFF too.
  attempt(trouble, "The picture could not be shown", async () => {
    const image = await loadPicture(leaf.thumbnail_url, "", signal);
    stage = markingStage(image, marks, () => wanted, placed);
    redraw(mount, stage.element);
    stage.element.focus();
  });
}
