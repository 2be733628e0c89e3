// Where boxes and arrows go. Dagre does the layered layout.
import { curveBasis, graphlib, layout, line } from "../vendor/libraries.js";

export const BOX = { height: 46, padding: 13, maxText: 210 };
const FONTS = { title: "600 13px Inter, sans-serif", note: "11px Inter, sans-serif" };
const MARGIN = 20;
const pen = document.createElement("canvas").getContext("2d");
const curve = line((point) => point.x, (point) => point.y).curve(curveBasis);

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

function placed(nodes, sizes, edges, direction) {
  const graph = new graphlib.Graph({ multigraph: true });
  const gaps = direction === "TB" ? { nodesep: 22, ranksep: 44 } : { nodesep: 12, ranksep: 52 };
  graph.setGraph({ rankdir: direction, edgesep: 14, marginx: MARGIN, marginy: MARGIN, ...gaps });
  // By number, since an id is the repository's text and the library keeps ids as keys of objects.
  const key = new Map(nodes.map((node, index) => [node.id, `n${index}`]));
  nodes.forEach((node, index) => graph.setNode(key.get(node.id), { ...sizes[index] }));
  const labels = edges.map((edge, index) => {
    const ends = [key.get(edge.source), key.get(edge.target)];
    const label = { weight: edge.isFaint ? 1 : 4 };
    graph.setEdge(...(edge.pointsBack ? ends.reverse() : ends), label, `e${index}`);
    return label;
  });
  layout(graph);
  const boxes = new Map(nodes.map((node) => [node.id, graph.node(key.get(node.id))]));
  const bends = labels.map(({ points }, index) => (edges[index].pointsBack ? points.toReversed() : points).slice(1, -1));
  return { direction, boxes, paths: pathsOf(edges, bends, boxes, direction), ...graph.graph() };
}

/** Arrows leave and meet a box square on, spread along its side in the order in which they head off. */
function pathsOf(edges, bends, boxes, direction) {
  const [along, across, depth, breadth] =
    direction === "TB" ? ["y", "x", "height", "width"] : ["x", "y", "width", "height"];
  const ends = edges.flatMap((edge, index) => {
    const [from, to] = [boxes.get(edge.source), boxes.get(edge.target)];
    // Between two boxes of one layer, an arrow bows out.
    const bow = { [along]: from[along] + from[depth] / 2 + 40, [across]: (from[across] + to[across]) / 2 };
    const way = bends[index].length || from[along] !== to[along] ? bends[index] : [bow];
    return [
      { id: edge.source, box: from, towards: way[0] ?? to, way },
      { id: edge.target, box: to, towards: way.at(-1) ?? from },
    ].map((end) => ({ ...end, side: Math.sign(end.towards[along] - end.box[along]) || 1 }));
  });
  for (const group of Map.groupBy(ends, (end) => `${end.side} ${end.id}`).values()) {
    group.sort((a, b) => a.towards[across] - b.towards[across]);
    group.forEach((end, index) => {
      const { box, side } = end;
      const step = Math.min(16, (box[breadth] - 14) / group.length);
      const at = (out) => ({
        [along]: box[along] + side * (box[depth] / 2 + out),
        [across]: box[across] + step * (index - (group.length - 1) / 2),
      });
      end.points = [at(1), at(end.way ? 12 : 16)];
    });
  }
  return edges.map((_, index) => {
    const [start, end] = ends.slice(2 * index, 2 * index + 2);
    // A bend beside a box would only put a kink in the curve.
    const way = start.way.length > 2 ? start.way.slice(1, -1) : bends[index].length ? [] : start.way;
    return curve([...start.points, ...way, ...end.points.toReversed()]);
  });
}

/** Downwards or rightwards: whichever lets the boxes be larger in a frame of this size. */
export function arranged(nodes, edges, frame) {
  if (!nodes.length) return { boxes: new Map(), paths: [], width: 1, height: 1 };
  const sizes = nodes.map(sized);
  const scale = ({ width, height }) => Math.min(frame.width / width, frame.height / height);
  const down = placed(nodes, sizes, edges, "TB");
  if (scale(down) >= 0.9) return down;
  const across = placed(nodes, sizes, edges, "LR");
  return scale(across) > scale(down) ? across : down;
}

/** Paths for edges that took no part in the layout. */
export const directPaths = (edges, { boxes, direction }) => pathsOf(edges, edges.map(() => []), boxes, direction);
