// A line at the foot of the screen that says what was last recorded, and takes it back.

import { button, el, redraw } from "../shared/dom.js";
import { attempt } from "../shared/notices.js";

export function undoBar(signal) {
  const steps = [];
  const words = el("p", { role: "status" });
  const trouble = el("div.slot");
  const control = button("Undo", undo, { "aria-keyshortcuts": "Control+Z", hidden: true });
  const element = el("div.undo-bar", words, control, trouble);
  let isUndoing = false;

  function say(...content) {
    redraw(words, content);
    control.hidden = steps.length === 0;
  }

  /** `reverse()` takes the step back, and may give words on how that went. */
  function add(content, reverse) {
    steps.push(reverse);
    say(content);
  }

  function undo() {
    if (isUndoing || !steps.length) return;
    attempt(trouble, "It was not undone", async () => {
      const reverse = steps.pop();
      isUndoing = true;
      try {
        say((await reverse()) ?? "Undone.");
      } catch (error) {
        if (error.passing) steps.push(reverse);
        throw error;
      } finally {
        isUndoing = false;
      }
    });
  }

  function onKey(event) {
    const { key, target, ctrlKey, metaKey, shiftKey, repeat } = event;
    // In a field that has been typed in, the key undoes the typing.
    const isTyping = target.matches("input") && target.value !== target.defaultValue;
    if (key !== "z" || !(ctrlKey || metaKey) || shiftKey || repeat || isTyping) return;
    event.preventDefault();
    undo();
  }

  document.addEventListener("keydown", onKey, { signal });
  return { element, add, say, undo };
}
