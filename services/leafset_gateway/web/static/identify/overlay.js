// What is drawn over a leaf. Points are [x, y] fractions of the upright picture.

import { el, svg } from "../shared/dom.js";

export function findings(leaf) {
  const points = leaf.marks ?? { base: leaf.landmarks?.base, apex: leaf.landmarks?.apex };
  return [leaf.outline && outline(leaf.outline, Boolean(leaf.marks)), pins(points)];
}

export function pins(points) {
  return Object.entries(points).map(([name, point]) => point && pin(name, point));
}

export function positionAt([x, y]) {
  return { "--x": x, "--y": y };
}

function pin(name, point) {
  const side = point[0] > 0.7 ? "left" : "right";
  return el(`span.pin.${name}`, positionAt(point), el(`span.${side}`, name));
}

/** An outline from marks is only a guess at the shape, so it is dashed. */
function outline(corners, guessed) {
  const points = corners.join(" ");
  return svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polygon", { points, class: "halo" }),
    svg("polygon", { points, class: guessed ? "outline guessed" : "outline" }),
  );
}
