// An answer of `impact` as a tree that grows from the change: by symbol while that is readable, and then by file.
import { link } from "../core/route.js";
import { counted, spaced, splitRef } from "../core/words.js";

const MOST = { inColumn: 8, columns: 4 }; // more would shrink the labels past reading
export const ROLES = { changed: "info", test: "good", route: "warn", affected: "plain" }; // a file takes the first

export function impactGraph({ targets, affected, routes, tests }, at) {
  const roles = new Map();
  const chains = Object.entries({ affected, route: routes, test: tests }).flatMap(([role, page]) =>
    page.items.map(({ symbol, path }) => {
      roles.set(symbol.ref, role);
      return { refs: [symbol.ref, ...path.map((step) => step.to)].reverse(), steps: path.toReversed() };
    }),
  );
  // Calls tell more than imports, and a long chain more than its first link.
  const isImport = ({ steps }) => steps[0]?.edge === "IMPORTS";
  chains.sort((a, b) => isImport(a) - isImport(b) || b.refs.length - a.refs.length);
  chains.push(...targets.items.map(({ ref }) => ({ refs: [ref], steps: [] })));
  for (const { refs } of chains) roles.set(refs[0], "changed");

  const bySymbol = grown(chains, (ref) => ref);
  const byFile = bySymbol.left.size > 0;
  const boxOf = (ref) => (byFile ? splitRef(ref)[0] : ref);
  const { column, edges, left } = byFile ? grown(chains, boxOf) : bySymbol;
  const members = Map.groupBy(new Set(chains.flatMap((chain) => chain.refs)), boxOf);

  const nodes = [...column.keys()].map((id) => {
    const own = members.get(id).map((ref) => roles.get(ref) ?? "affected");
    const role = Object.keys(ROLES).find((each) => own.includes(each));
    const [path, title] = splitRef(id);
    const note = id === path ? path.slice(0, path.lastIndexOf("/") + 1) : path;
    return { id, title, note, tone: ROLES[role], label: `${id}: ${role}`, href: link("symbol", { ref: id, at }) };
  });
  const isCut = [targets, affected, routes, tests].some((page) => page.total > page.items.length);
  const rest = left.size > 0 && `${counted(left.size, "more file")}${isCut ? " or more" : ""} not drawn.`;
  return { nodes, edges, note: [byFile && "By file.", rest].filter(Boolean).join(" ") };
}

/** Follows each chain while its next column has room. `left` are the boxes that found none. */
function grown(chains, boxOf) {
  const [column, heights, edges] = [new Map(), [], []];
  const roots = new Set(chains.map(({ refs }) => boxOf(refs[0])));
  for (const root of [...roots].slice(0, MOST.inColumn)) column.set(root, 0);
  for (const { refs, steps } of chains) {
    steps.forEach(({ edge, precision }, index) => {
      const [used, user] = refs.slice(index, index + 2).map(boxOf);
      const next = column.get(used) + 1;
      const isFull = next === MOST.columns || heights[next] === MOST.inColumn;
      if (!column.has(used) || column.has(user) || roots.has(user) || isFull) return;
      column.set(user, next);
      heights[next] = (heights[next] ?? 0) + 1;
      const label = `${user} ${spaced(edge.toLowerCase())} ${used} (${precision})`;
      edges.push({ source: used, target: user, label, isDashed: precision === "heuristic" });
    });
  }
  const left = new Set(chains.flatMap(({ refs }) => refs.map(boxOf)).filter((box) => !column.has(box)));
  return { column, edges, left };
}
