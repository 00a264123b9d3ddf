// The blind audit: turning it on, its share, and the way into its queue.

import { call, get } from "../shared/api.js";
import { button, el, redraw } from "../shared/dom.js";
import { attempt, notice } from "../shared/notices.js";
import { address, go } from "../shared/router.js";
import { counted, percent } from "../shared/wording.js";
import { AUDIT, QUEUE, changeAudit, nextInQueue } from "./requests.js";

const WHY =
  "People mostly review the doubtful plants, and see the set before they choose, so their " +
  "agreement says little. The audit draws plants at random, accepted ones too, and hides their " +
  "answers until someone has named them.";

export async function showAudit({ signal }) {
  const state = el("div.stack");
  const trouble = el("div.slot");

  function update(title, request) {
    attempt(trouble, title, async () => draw(await request()));
  }

  const change = (settings) => update("The audit was not changed", () => changeAudit(settings));

  function giveUp(waiting) {
    const plants = counted(waiting, "plant");
    if (!confirm(`Give up on ${plants}? Their answers are shown, and they count as lost.`)) return;
    update("The queue was not emptied", async () => {
      await call("DELETE", QUEUE);
      return get(AUDIT, {}, signal);
    });
  }

  const start = () =>
    attempt(trouble, "The queue could not be read", async () => {
      const next = await nextInQueue(signal);
      if (next) go(address(`/audit/${next}`));
      else draw(await get(AUDIT, {}, signal));
    });

  function draw({ enabled, share, waiting }) {
    redraw(
      state,
      waiting > 0 &&
        notice(
          "good",
          `${counted(waiting, "plant waits", "plants wait")} to be named`,
          el(
            "div.row",
            button("Start naming", start, { class: "primary" }),
            button("Empty the queue", () => giveUp(waiting), { class: "link" }),
          ),
        ),
      el("p", { role: "status" }, stateWords(enabled, share, waiting)),
      settingsForm(enabled, share, change),
    );
  }

  draw(await get(AUDIT, {}, signal));
  return el(
    "div.stack.narrow",
    el("h1", "Blind audit"),
    el("p.lead", WHY),
    state,
    trouble,
    el("p", el("a", { href: address("/monitoring") }, "See what the audit shows")),
  );
}

function stateWords(enabled, share, waiting) {
  if (!enabled) return `The audit is off. When it is on, it draws ${percent(share)} of new plants.`;
  const idle = waiting ? "" : " None waits now.";
  return `The audit is on, and draws ${percent(share)} of new plants.${idle}`;
}

/** One form, so that the audit starts with the share that is typed. */
function settingsForm(enabled, share, change) {
  const value = Number((100 * share).toPrecision(4));
  const range = { min: 0.01, max: 100, step: "any" };
  const input = el("input", { type: "number", value, ...range, required: true, "data-key": "share" });
  const onsubmit = (event) => {
    event.preventDefault();
    change({ enabled: true, share: input.valueAsNumber / 100 });
  };
  return el(
    "form.stack.close",
    { onsubmit },
    el(
      "div.row.audit-share",
      el("label.field", "Share of plants (%)", input),
      enabled
        ? [
            el("button", { "data-key": "save" }, "Save"),
            button("Turn the audit off", () => change({ enabled: false }), { "data-key": "toggle" }),
          ]
        : el("button.primary", { "data-key": "toggle" }, "Turn the audit on"),
    ),
    el("p.hint", "It takes up to 150 named plants to notice a fall from 95% to 85%."),
  );
}
