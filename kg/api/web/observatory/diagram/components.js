// An answer of `architecture` as boxes and arrows: few enough to read, with drift and change always among them.
import { compact, counted, toneOf, usesText } from "../core/words.js";
import { layered } from "./layers.js";

export const ARCHITECTURE = `
  inferred sourceFiles ownedFiles
  components { total items { id name files lines proof change } }
  dependencies { total items { source target state imports calls guesses change } }`;

const MOST = { boxes: 60, allArrows: 16, pressingArrows: 25 };

const isDrift = (edge) => edge.state === "undeclared" || edge.state === "unobserved";

/** With `byChange`, colour tells what changed and not what has drifted. `wanted` ids are never left out. */
export function componentGraph({ components, dependencies }, { byChange, wanted = [] } = {}) {
  const isPressing = (edge) => (byChange ? Boolean(edge.change) : isDrift(edge));
  const ends = (edge) => [edge.source, edge.target];
  const known = new Map(components.items.map((each) => [each.id, each]));
  const first = [
    ...wanted,
    ...dependencies.items.filter((edge) => wanted.some((id) => ends(edge).includes(id))).flatMap(ends),
    ...dependencies.items.filter(isPressing).flatMap(ends),
    ...components.items.filter((each) => each.change).map((each) => each.id),
  ];
  const ids = new Set([...new Set([...first, ...known.keys()])].filter((id) => known.has(id)).slice(0, MOST.boxes));
  const edges = dependencies.items
    .filter((edge) => ends(edge).every((id) => ids.has(id)))
    .map((edge) => ({ ...edge, weight: edge.imports + edge.calls + 1 }));

  // What is declared sets the layers, so that a dependency against the design points against them too.
  const strength = (edge) => (edge.state === "undeclared" ? edge.weight / 1e6 : edge.weight);
  const weighed = edges.map((edge) => ({ ...edge, weight: strength(edge) }));
  const { layer, main } = layered([...ids].sort(), weighed);
  const pressing = new Set(edges.filter(isPressing).slice(0, MOST.pressingArrows));
  for (const [index, edge] of edges.entries()) {
    const isMinor = !main.has(weighed[index]) && !pressing.has(edge);
    Object.assign(edge, {
      tone: byChange ? toneOf(edge.change) : isDrift(edge) ? toneOf(edge.state) : "plain",
      label: `${edge.source} → ${edge.target}: ${(byChange && edge.change) || edge.state}, ${usesText(edge)}`,
      isDashed: byChange ? edge.change === "removed" : edge.state === "unobserved",
      isFaint: isMinor,
      isHidden: isMinor && edges.length > MOST.allArrows,
    });
  }

  const titles = shortNames([...known.values()]);
  const largest = Math.max(1, ...components.items.map((each) => each.lines));
  const drifting = new Set(edges.filter((edge) => edge.state === "undeclared").map((edge) => edge.source));
  const nodes = [...layer.keys()].sort((a, b) => layer.get(a) - layer.get(b)).map((id) => {
    const { name, files, lines, proof, change } = known.get(id);
    const state = byChange ? change : proof && `proof ${proof}`;
    return {
      id,
      change,
      layer: layer.get(id),
      title: titles.get(id),
      note: `${counted(files, "file")} · ${compact(lines)} ${lines === 1 ? "line" : "lines"}`,
      label: `${name}: ${[counted(files, "file"), counted(lines, "line"), state].filter(Boolean).join(", ")}`,
      tone: byChange ? toneOf(change) : drifting.has(id) ? "bad" : "plain",
      dot: !byChange && proof && toneOf(proof),
      share: lines / largest,
    };
  });
  return { nodes, edges };
}

/** Without a first step such as `django.` that most have, where that leaves the names apart. */
function shortNames(components) {
  const groups = Map.groupBy(components, (each) => each.name.match(/^[^./]+[./](?=.)/)?.[0] ?? "");
  const [prefix] = [...groups].find(([, group]) => group.length > Math.max(3, components.length / 2)) ?? [""];
  const short = ({ name }) => (name.startsWith(prefix) && name.slice(prefix.length)) || name;
  const takers = Map.groupBy(components, short);
  return new Map(components.map((each) => [each.id, takers.get(short(each)).length > 1 ? each.name : short(each)]));
}

/** What the picture leaves out, in words. */
export function omissions({ components, dependencies }, { nodes, edges }) {
  const drawn = edges.filter((edge) => !edge.isHidden).length;
  // Without this, code that is full of cycles would look as if it kept to its layers.
  const layer = new Map(nodes.map((node) => [node.id, node.layer]));
  const upward = edges.filter((edge) => edge.isHidden && layer.get(edge.source) > layer.get(edge.target)).length;
  return [
    nodes.length < components.total && `${nodes.length} of ${counted(components.total, "component")}.`,
    drawn < dependencies.total && `${drawn} of ${counted(dependencies.total, "arrow")}.`,
    upward > 0 && `Of the rest, ${counted(upward, "points", "point")} upwards.`,
    drawn < dependencies.total && "Point at a component for all of its own.",
  ].filter(Boolean).join(" ");
}
