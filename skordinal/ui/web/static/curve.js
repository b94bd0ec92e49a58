// The estimated error against the number of answers.

import { svg } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [30, 312, 24, 110];

export function drawCurve(element, points, target) {
  const first = points[0]?.[0] ?? 0;
  const last = Math.max(first + 10, ...points.map(([count]) => count));
  const highest = Math.max(target ?? 0, ...points.map(([, error]) => error)) || 1;
  const top = Math.ceil(highest * 5) / 5;
  const x = (count) => LEFT + ((RIGHT - LEFT) * (count - first)) / (last - first);
  const y = (error) => BOTTOM - ((BOTTOM - TOP) * error) / top;
  const level = (error, kind = "") =>
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(error), y2: y(error), class: kind });
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);

  element.replaceChildren(
    ...[0, top / 2, top].flatMap((error) => [
      level(error),
      label(error.toFixed(1), LEFT - 6, y(error) + 4, "end"),
    ]),
    label("Estimated mean error on the rest, in grades", 0, 10, "start"),
    label("answers", (LEFT + RIGHT) / 2, BOTTOM + 15, "middle"),
    label(first, LEFT, BOTTOM + 15, "start"),
    label(last, RIGHT, BOTTOM + 15, "end"),
    ...(target ? [level(target, "target")] : []),
    svg("polyline", { points: points.map(([count, error]) => [x(count), y(error)]).join(" ") }),
    ...points.slice(-1).map(([count, error]) => svg("circle", { cx: x(count), cy: y(error), r: 3 })),
  );
}
