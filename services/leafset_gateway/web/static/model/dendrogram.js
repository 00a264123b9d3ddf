// The tree of look-alikes (paper figure 7), with its root on the left.

import { el, svg } from "../shared/dom.js";
import { taxon } from "../shared/wording.js";

const MEANING =
  "The further to the right two branches meet, the more alike their leaves look to the model. " +
  "This is resemblance, not kinship. A “look-alike group” set is one branch of this tree.";
// Branches that join below this share of the root's height get a colour of their own.
const GROUP_HEIGHT = 0.6;
const COLOURS = 3;

export function dendrogram({ species, tree }) {
  const { order, elbows } = layOut(tree);
  const branches = elbows.map(({ path, colour }) => svg("path", { d: path, class: colour }));
  // The names are HTML, so that they keep their size while the branches stretch to fit.
  const drawing = svg(
    "svg",
    { viewBox: `-0.02 0 1.02 ${order.length}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    branches,
  );
  const names = order.map((index) => species[index].name);
  const items = names.map((name) => el("li", { title: name }, taxon(name)));
  return el(
    "div.stack.panel",
    el("p.quiet", MEANING),
    el(
      "div.dendrogram",
      el("div", drawing),
      el("ol", { "aria-label": "Species, with look-alikes next to each other" }, items),
    ),
  );
}

/** x runs from 0 at the root to 1 at the species, and y counts rows. */
function layOut({ merges, heights }) {
  const speciesCount = merges.length + 1;
  const top = heights.at(-1) || 1;
  const order = [];
  const elbows = [];
  let groups = 0;

  function place(node, inherited) {
    if (node < speciesCount) return { x: 1, y: order.push(node) - 0.5 };
    const height = heights[node - speciesCount] / top;
    const colour = inherited ?? (height < GROUP_HEIGHT ? `group-${groups++ % COLOURS}` : null);
    const [upper, lower] = merges[node - speciesCount].map((child) => place(child, colour));
    const x = 1 - height;
    elbows.push({ path: `M${upper.x} ${upper.y}H${x}V${lower.y}H${lower.x}`, colour });
    return { x, y: (upper.y + lower.y) / 2 };
  }

  place(2 * merges.length, null);
  return { order, elbows };
}
