// Where boxes and arrows go. Dagre does the layered layout.
import { sum } from "../core/words.js";
import { graphlib, layout } from "../vendor/libraries.js";

export const BOX = { height: 46, padding: 13, maxText: 210 };
const FONTS = { title: "600 13px Inter, sans-serif", note: "11px Inter, sans-serif" };
export const LARGEST_SCALE = 1.35;
const MARGIN = 16;
const BAND = BOX.height + 14;
const HEAD = 6; // the straight end of an arrow
const pen = document.createElement("canvas").getContext("2d");

/** The text, cut in the middle if it must be, and its width. */
function fitted(text, font) {
  pen.font = font;
  const letters = [...text];
  let shown = text;
  for (let half = 30; pen.measureText(shown).width > BOX.maxText; half--) {
    if (2 * half < letters.length) shown = [...letters.slice(0, half), "…", ...letters.slice(-half)].join("");
  }
  return [shown, pen.measureText(shown).width];
}

function sized(node) {
  const [title, titleWidth] = fitted(node.title, FONTS.title);
  const [note, noteWidth] = fitted(node.note ?? "", FONTS.note);
  const width = Math.ceil(Math.max(titleWidth + (node.dot ? 14 : 0), noteWidth, 60) + 2 * BOX.padding);
  return { shownTitle: title, shownNote: note, width, height: BOX.height };
}

/** Dagre's layout: the boxes by id, and each edge's bends. `span` is the layers that an edge must cross. */
function ranked(nodes, sizes, edges, settings, span = () => 1) {
  const graph = new graphlib.Graph({ multigraph: true }).setGraph({ ...settings, edgesep: 14 });
  // By number, since an id is the repository's text and the library keeps ids as keys of objects.
  const key = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  nodes.forEach((node, index) => graph.setNode(key.get(node.id), { ...sizes[index] }));
  const labels = edges.map((edge, index) => {
    const ends = [key.get(edge.source), key.get(edge.target)];
    const label = { weight: edge.isFaint ? 1 : 4, minlen: Math.abs(span(edge)) };
    if (span(edge)) graph.setEdge(...(span(edge) < 0 ? ends.reverse() : ends), label, `e${index}`);
    return label;
  });
  layout(graph);
  // It has a point on each layer and one between each two. Only those on the layers that are passed matter.
  const bends = labels.map(({ points = [] }, index) => {
    const passed = points.slice(1, -1).filter((_, at) => at % 2);
    return span(edges[index]) < 0 ? passed.reverse() : passed;
  });
  return { boxes: new Map(nodes.map((node) => [node.id, graph.node(key.get(node.id))])), bends };
}

function free(nodes, sizes, edges, direction) {
  const gaps = direction === "TB" ? { nodesep: 22, ranksep: 48 } : { nodesep: 12, ranksep: 84 };
  const width = Math.max(...sizes.map((size) => size.width));
  const even = direction === "LR" ? sizes.map((size) => ({ ...size, width })) : sizes; // so that columns line up
  const { boxes, bends } = ranked(nodes, even, edges, { rankdir: direction, ...gaps });
  const all = [...boxes.values(), ...bends.flat()];
  const extent = (axis, size) => {
    const shift = MARGIN - Math.min(...all.map((each) => each[axis] - (each[size] ?? 0) / 2));
    for (const each of all) each[axis] += shift;
    return MARGIN + Math.max(...all.map((each) => each[axis] + (each[size] ?? 0) / 2));
  };
  const size = { width: extent("x", "width"), height: extent("y", "height") };
  return { direction, boxes, bands: [], paths: pathsOf(edges, bends, boxes, direction), ...size };
}

/** Nodes that name their layers. Dagre orders each layer, which is then centred in a band across the frame. */
function banded(nodes, sizes, edges, frame) {
  const layer = new Map(nodes.map((node) => [node.id, node.layer]));
  const span = (edge) => layer.get(edge.target) - layer.get(edge.source);
  const { boxes, bends } = ranked(nodes, sizes, edges, { rankdir: "TB" }, span);
  const rows = Array.from({ length: Math.max(...layer.values()) + 1 }, () => []);
  for (const [id, box] of boxes) rows[layer.get(id)].push(Object.assign(box, { width: Math.max(box.width, 136) }));
  edges.forEach((edge, index) =>
    bends[index].forEach((bend, step) => rows[layer.get(edge.source) + Math.sign(span(edge)) * (step + 1)].push(bend)),
  );
  const room = (item, gap) => (item.width ? item.width + gap : 14);
  const lengthOf = (row, gap) => sum(row, (item) => room(item, gap));
  const pitch = Math.min(Math.max(frame.height / rows.length, BAND + 26), BAND + 70);
  const height = (rows.length - 1) * pitch + BAND + 2 * MARGIN + (edges.some((edge) => !span(edge)) ? 10 : 0);
  const least = Math.max(...rows.map((row) => lengthOf(row, 18))) + 2 * MARGIN + 12;
  const width = Math.max(least, frame.width / Math.min(frame.height / height, LARGEST_SCALE));
  const bands = rows.map((row, index) => {
    const top = MARGIN + index * pitch;
    const spare = width - 2 * MARGIN - 12 - lengthOf(row, 0);
    const gap = Math.min(120, spare / Math.max(1, row.filter((item) => item.width).length));
    let left = (width - lengthOf(row, gap)) / 2;
    for (const item of row.sort((a, b) => a.x - b.x)) {
      Object.assign(item, { x: left + room(item, gap) / 2, y: top + BAND / 2 });
      left += room(item, gap);
    }
    return { x: MARGIN, y: top, width: width - 2 * MARGIN, height: BAND };
  });
  return { direction: "TB", boxes, bands, paths: pathsOf(edges, bends, boxes, "TB"), width, height };
}

/** Arrows leave and meet a box square on, spread along its side in the order in which they head off. */
function pathsOf(edges, bends, boxes, direction) {
  const [along, across, depth, breadth] =
    direction === "TB" ? ["y", "x", "height", "width"] : ["x", "y", "width", "height"];
  const ends = edges.map((edge, index) => {
    const [from, to] = [boxes.get(edge.source), boxes.get(edge.target)];
    const heading = Math.sign(to[along] - from[along]);
    return [
      { id: edge.source, box: from, towards: bends[index][0] ?? to, side: heading || 1 },
      { id: edge.target, box: to, towards: bends[index].at(-1) ?? from, side: -heading || 1 },
    ];
  });
  for (const group of Map.groupBy(ends.flat(), (end) => `${end.side} ${end.id}`).values()) {
    group.sort((a, b) => a.towards[across] - b.towards[across]);
    group.forEach((end, index) => {
      const step = Math.min(18, (end.box[breadth] - 14) / group.length);
      end.at = [end.box[along] + end.side * (end.box[depth] / 2 + 1), end.box[across] + step * (index - (group.length - 1) / 2)];
    });
  }
  const point = (forward, sideways) => (direction === "TB" ? `${sideways} ${forward}` : `${forward} ${sideways}`);
  return ends.map(([start, end], index) => {
    const passing = start.box[depth] / 2;
    const stops = bends[index].flatMap((bend) => [-1, 1].map((way) => [bend[along] + way * start.side * passing, bend[across]]));
    stops.push([end.at[0] + end.side * HEAD, end.at[1]]);
    const curves = stops.map(([forward, sideways], at) => {
      const last = stops[at - 1] ?? start.at;
      // Between two boxes of one layer, an arrow bows out.
      const middle = start.side === end.side ? forward + 24 : (last[0] + forward) / 2;
      return `C${point(middle, last[1])} ${point(middle, sideways)} ${point(forward, sideways)}`;
    });
    return `M${point(...start.at)}${curves.join("")}L${point(...end.at)}`;
  });
}

/** Without layers of their own, downwards or rightwards: whichever lets the boxes be larger in the frame. */
export function arranged(nodes, edges, frame) {
  if (!nodes.length) return { boxes: new Map(), bands: [], paths: [], width: 1, height: 1 };
  const sizes = nodes.map(sized);
  if ("layer" in nodes[0]) return banded(nodes, sizes, edges, frame);
  const scale = ({ width, height }) => Math.min(frame.width / width, frame.height / height, 1);
  const [across, down] = ["LR", "TB"].map((direction) => free(nodes, sizes, edges, direction));
  return scale(down) > scale(across) ? down : across;
}

/** Paths for edges that took no part in the layout. Each passes a band through the gap nearest its way. */
export function latePaths(edges, { boxes, bands, direction }) {
  const rows = Map.groupBy(boxes.values(), (box) => box.y);
  const bends = edges.map((edge, index) => {
    const [from, to] = [boxes.get(edge.source), boxes.get(edge.target)];
    const passed = [...rows].filter(([y]) => bands.length && (y - from.y) * (to.y - y) > 0);
    return passed.sort(([a], [b]) => (a - b) * (to.y - from.y)).map(([y, row]) => {
      const straight = from.x + ((to.x - from.x) * (y - from.y)) / (to.y - from.y);
      const box = row.find(({ x, width }) => Math.abs(straight - x) < width / 2 + 4);
      const clear = box ? box.x + (straight < box.x ? -1 : 1) * (box.width / 2 + 5 + (index % 4) * 2.5) : straight;
      return { x: clear, y };
    });
  });
  return pathsOf(edges, bends, boxes, direction);
}
