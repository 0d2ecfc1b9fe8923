// Points against two axes, as SVG. Places across are shares of the width, so it needs no redrawing.
import { human } from "./format.js";
import { leadTo } from "./place.js";

/**
 * @typedef {object} Point
 * @property {number} x From 0 to 1.
 * @property {number} y
 * @property {string} title
 * @property {string} [kind] A class of page.css.
 * @property {boolean} [labelled] Its value is written above it.
 * @property {Place} [place]
 */

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => Element} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * The axis of values starts at 0. Without `ticks` it is a small picture, with no text.
 * @param {Point[]} points
 * @param {{ height: number, unit: Unit, joined?: boolean, ticks?: { x: number, text: string }[] }} options
 */
export function plot(points, { height, unit, joined, ticks }) {
  const [top, bottom, margin] = ticks ? [22, height - 22, 9] : [4, height - 3, 2];
  const most = points.reduce((highest, point) => Math.max(highest, point.y), Number.MIN_VALUE);
  const x = (/** @type {{ x: number }} */ point) => `${margin + point.x * (100 - 2 * margin)}%`;
  const y = (/** @type {Point} */ point) => bottom - (point.y / most) * (bottom - top);
  const picture = shape("svg", { class: "plot", height });
  picture.append(shape("line", { class: "axis", x1: 0, x2: "100%", y1: bottom, y2: bottom }));
  for (const tick of ticks ?? [])
    picture.append(shape("text", { class: "tick", x: x(tick), y: height - 6 }, tick.text));
  for (const [at, point] of points.entries()) {
    const next = points[at + 1];
    if (joined && next)
      picture.append(shape("line", { x1: x(point), y1: y(point), x2: x(next), y2: y(next) }));
  }
  for (const point of points) {
    const dot = shape(
      "circle",
      { class: point.kind ?? "", cx: x(point), cy: y(point), r: ticks ? 5 : 2.5 },
      shape("title", {}, point.title),
    );
    // The table below has the same links, for the keyboard.
    picture.append(point.place ? leadTo(shape("a", { tabindex: -1 }, dot), point.place) : dot);
    if (point.labelled)
      picture.append(shape("text", { x: x(point), y: y(point) - 10 }, human(point.y, unit)));
  }
  return picture;
}
