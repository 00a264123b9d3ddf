// The picture that takes marks, from a finger, a mouse or the keyboard.

import { el, redraw } from "../shared/dom.js";
import { pins, positionAt } from "./overlay.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.025;
const SMALL_STEP = 0.005;

/** Writes to `marks`. `wanted()` names the next one; with none, the nearest mark is moved. */
export function markingStage(image, marks, wanted, onPlaced) {
  let aim = [0.5, 0.5];
  let held = null;
  const overlay = el("div.overlay");
  const spoken = el("span.unseen", { role: "status" });
  const element = el(
    "div.picture.stage",
    {
      "--aspect": image.naturalWidth / image.naturalHeight,
      tabindex: 0,
      role: "application",
      "aria-label": "The leaf to mark",
      "aria-describedby": "marking-keys",
      onpointerdown: grab,
      onpointermove: (event) => held && put(held, pointOf(event)),
      onlostpointercapture: release,
      onkeydown: press,
    },
    image,
    overlay,
    spoken,
  );

  function grab(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    const point = pointOf(event);
    held = wanted() ?? nearest(point);
    element.setPointerCapture(event.pointerId);
    element.classList.remove("by-keyboard");
    put(held, point);
  }

  function release() {
    held = null;
    onPlaced(false);
  }

  function press(event) {
    if (event.key in ARROWS) {
      const step = event.shiftKey ? SMALL_STEP : STEP;
      aimAt(aim.map((value, axis) => within(value + step * ARROWS[event.key][axis])));
      const [across, down] = aim.map((value) => Math.round(100 * value));
      spoken.textContent = `${across}% across, ${down}% down`;
    } else if (event.key === "Enter" || event.key === " ") {
      put(wanted() ?? nearest(aim), aim);
      onPlaced(true);
    } else return;
    element.classList.add("by-keyboard");
    event.preventDefault();
  }

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = image.getBoundingClientRect();
    return [within((clientX - left) / width), within((clientY - top) / height)];
  }

  function nearest([x, y]) {
    const distance = (name) =>
      Math.hypot((marks[name][0] - x) * image.width, (marks[name][1] - y) * image.height);
    return Object.keys(marks).sort((one, other) => distance(one) - distance(other))[0];
  }

  function put(name, point) {
    marks[name] = point;
    aimAt(point);
  }

  function aimAt(point) {
    aim = point;
    redraw(overlay, pins(marks), el("span.cross", positionAt(aim)));
  }

  aimAt(aim);
  return { element, aimAt };
}

function within(fraction) {
  return Number(Math.min(1, Math.max(0, fraction)).toFixed(4));
}
