// The nodes, edges and paths in a Cypher result, as boxes and arrows.
import { link, pageOf } from "../core/route.js";

const MOST = { boxes: 60, arrows: 120 };
const TONES = { Component: "info", Requirement: "warn", Acceptance: "good", Evidence: "good" };

const hasProperties = (value) => typeof value?.label === "string" && Boolean(value.properties);
export const isNode = (value) => hasProperties(value) && typeof value.id === "string";
export const isEdge = (value) => hasProperties(value) && typeof value.source === "string" && typeof value.target === "string";
const refOf = (id) => id.slice(id.indexOf(":") + 1);
export const nameOf = ({ id, properties }) => String(properties.qualified_name ?? properties.name ?? refOf(id));

/** Commits and revisions are nodes only in Cypher, and the timeline is their page. */
export function addressOf({ id, label }) {
  return label === "Commit" || label === "Revision" ? link("time", { to: refOf(id) }) : pageOf(label, refOf(id));
}

export function rowsGraph(rows) {
  const [found, relations] = [new Map(), new Map()];
  (function visit(value) {
    if (isNode(value)) found.set(value.id, value);
    else if (isEdge(value)) relations.set(JSON.stringify([value.source, value.label, value.target]), value);
    else if (value && typeof value === "object") Object.values(value).forEach(visit);
  })(rows);
  for (const id of [...relations.values()].flatMap((edge) => [edge.source, edge.target])) {
    if (!found.has(id)) found.set(id, { id, label: id.split(":")[0], properties: {} });
  }
  const nodes = [...found.values()].slice(0, MOST.boxes).map((node) => ({
    id: node.id,
    title: nameOf(node),
    note: String(node.properties.kind ?? node.label).toLowerCase(),
    label: refOf(node.id),
    tone: Object.hasOwn(TONES, node.label) ? TONES[node.label] : "plain",
    href: addressOf(node),
  }));
  const shown = new Set(nodes.map((node) => node.id));
  const edges = [...relations.values()]
    .filter(({ source, target }) => source !== target && shown.has(source) && shown.has(target))
    .slice(0, MOST.arrows)
    .map(({ source, target, label, properties }) => ({
      source,
      target,
      kind: label,
      label: `${refOf(source)} ${label} ${refOf(target)}`,
      isDashed: properties.precision === "heuristic",
    }));
  const isCut = nodes.length < found.size || edges.length < relations.size;
  const note = isCut && `${nodes.length} of ${found.size} nodes, ${edges.length} of ${relations.size} edges. The table has all.`;
  return { nodes, edges, note };
}
