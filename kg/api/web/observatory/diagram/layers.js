// Puts components in layers, and picks the few arrows that show the layering.
import { sum } from "../core/words.js";

const ROOM = { layers: 8, across: 7 }; // what fits a screen
const ARROWS_FROM_EACH = 2;

/** `layer` is a Map from each id to its layer, 0 at the top, and `main` the Set of edges to draw. */
export function layered(ids, edges) {
  const order = ordered(ids, edges);
  const place = new Map(order.map((id, index) => [id, index]));
  const exact = stacked(order, edges.filter(({ source, target }) => place.get(source) < place.get(target)));
  const widths = [...Map.groupBy(exact.layer.values(), Number).values()].map((row) => row.length);
  if (widths.length <= ROOM.layers && Math.max(...widths) <= ROOM.across) return exact;
  const layer = packed(order, edges);
  return { layer, main: nearest(layer, edges) };
}

/** The ids, users before what they use. In a cycle, the lightest edges are the ones that point back. */
function ordered(ids, edges) {
  const pull = new Map(ids.map((id) => [id, new Map()]));
  for (const { source, target, weight } of edges) {
    pull.get(source).set(target, (pull.get(source).get(target) ?? 0) + weight);
    pull.get(target).set(source, (pull.get(target).get(source) ?? 0) - weight);
  }
  // Those that nothing uses go first, which is exact where there is no cycle.
  const order = [];
  for (const left = new Set(ids); left.size; left.delete(order.at(-1))) {
    const against = (id) => sum([...pull.get(id)], ([other, by]) => (left.has(other) && by < 0 ? -by : 0));
    order.push([...left].map((id) => [against(id), id]).reduce((a, b) => (b[0] < a[0] ? b : a))[1]);
  }
  // Then each moves to the place where the least weight points back.
  for (const id of [...order, ...order]) {
    const from = order.indexOf(id);
    order.splice(from, 1);
    const costs = [0];
    for (const other of order) costs.push(costs.at(-1) + (pull.get(id).get(other) ?? 0));
    const least = Math.min(...costs);
    order.splice(costs[from] === least ? from : costs.indexOf(least), 0, id);
  }
  return order;
}

/** Each just above the highest that it uses, with the edges that no longer path implies. */
function stacked(order, forward) {
  const from = Map.groupBy(forward, (edge) => edge.source);
  const [reach, height, main] = [new Map(), new Map(), new Set()];
  for (const id of order.toReversed()) {
    const own = from.get(id) ?? [];
    const implied = new Set(own.flatMap((edge) => [...reach.get(edge.target)]));
    for (const edge of own) if (!implied.has(edge.target)) main.add(edge);
    reach.set(id, new Set([...implied, ...own.map((edge) => edge.target)]));
    height.set(id, Math.max(0, ...own.map((edge) => height.get(edge.target) + 1)));
  }
  const top = Math.max(...height.values());
  // One that uses nothing sits below its users, and at the top if it has none.
  const layer = new Map();
  for (const id of order) {
    const below = forward.filter((edge) => edge.target === id).map((edge) => layer.get(edge.source) + 1);
    layer.set(id, from.has(id) ? top - height.get(id) : Math.max(0, ...below));
  }
  return { layer, main };
}

/** Where that is too deep or too wide: even layers, rearranged until little weight points up or sideways. */
function packed(order, edges) {
  const count = Math.ceil(Math.sqrt(1.3 * order.length));
  const widest = Math.ceil(order.length / count) + 1;
  const layer = new Map(order.map((id, index) => [id, Math.floor((index * count) / order.length)]));
  const touching = new Map(order.map((id) => [id, edges.filter((edge) => edge.source === id || edge.target === id)]));
  const width = (row) => sum([...layer.values()], (each) => each === row);

  function strain({ source, target, weight }) {
    const drop = layer.get(target) - layer.get(source);
    return Math.sqrt(weight) * (drop > 0 ? 0.04 * drop : drop ? 2 : 1);
  }

  function tryMoves(moves) {
    const affected = [...new Set(moves.flatMap(([id]) => touching.get(id)))];
    const [before, undo] = [sum(affected, strain), moves.map(([id]) => [id, layer.get(id)])];
    for (const move of moves) layer.set(...move);
    if (sum(affected, strain) >= before - 1e-9) for (const move of undo) layer.set(...move);
  }

  for (const id of [...order, ...order, ...order]) {
    for (let row = 0; row < count; row++) if (width(row) < widest && width(layer.get(id)) > 2) tryMoves([[id, row]]);
    for (const other of order) tryMoves([[id, layer.get(other)], [other, layer.get(id)]]);
  }
  return layer;
}

/** Each one's heaviest edges to the nearest layer that it uses, and one into each that has none yet. */
function nearest(layer, edges) {
  const drop = ({ source, target }) => layer.get(target) - layer.get(source);
  const down = edges.filter((edge) => drop(edge) > 0).sort((a, b) => drop(a) - drop(b) || b.weight - a.weight);
  const main = [...Map.groupBy(down, (edge) => edge.source).values()].flatMap((own) =>
    own.slice(0, ARROWS_FROM_EACH).filter((edge, index) => !index || (drop(edge) === 1 && 4 * edge.weight > own[0].weight)),
  );
  for (const edge of down) if (!main.some((each) => each.target === edge.target)) main.push(edge);
  return new Set(main);
}
