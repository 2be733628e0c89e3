// Puts components in layers, and picks the few arrows that show the layering.
import { sum } from "../core/words.js";

const MAX_LAYERS = 7;
const SHARES = [0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.25, 0.5, 1];

/** The ids, users before what they use. In a cycle, the lightest edges are the ones that point back. */
export function ordered(ids, edges) {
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

/** The edges that no longer path implies. Light ones are left out until the layers are few enough. */
export function backbone(order, edges) {
  const place = new Map(order.map((id, index) => [id, index]));
  const forward = edges.filter(({ source, target }) => place.get(source) < place.get(target));
  const from = Map.groupBy(forward, (edge) => edge.source);
  const heaviest = (list) => Math.max(...list.map((edge) => edge.weight));
  let kept;
  for (const share of SHARES) {
    const reach = new Map();
    const depth = new Map();
    kept = [];
    for (const id of order.toReversed()) {
      const own = from.get(id) ?? [];
      const strong = own.filter((edge) => edge.weight >= share * heaviest(own));
      const implied = new Set(strong.flatMap((edge) => [...reach.get(edge.target)]));
      kept.push(...strong.filter((edge) => !implied.has(edge.target)));
      reach.set(id, new Set([...implied, ...strong.map((edge) => edge.target)]));
      depth.set(id, 1 + Math.max(0, ...strong.map((edge) => depth.get(edge.target))));
    }
    if (Math.max(...depth.values()) <= MAX_LAYERS) break;
  }
  // One that is only lightly used keeps its heaviest user, and does not float.
  const joined = new Set(kept.flatMap((edge) => [edge.source, edge.target]));
  for (const [id, users] of Map.groupBy(forward, (edge) => edge.target)) {
    if (!joined.has(id)) kept.push(users.find((edge) => edge.weight === heaviest(users)));
  }
  return new Set(kept);
}
