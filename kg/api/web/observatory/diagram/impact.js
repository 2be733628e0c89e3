// An answer of `impact` as boxes and arrows: by symbol while that is readable, and by file past that.
import { link } from "../core/route.js";
import { counted, spaced, splitRef } from "../core/words.js";

const MOST_BOXES = 28;
const TONES = { changed: "info", test: "good", route: "warn", affected: "plain" };

export function impactGraph({ targets, affected, routes, tests }, at) {
  const hits = [["affected", affected], ["route", routes], ["test", tests]].flatMap(([role, page]) =>
    page.items.map((hit) => ({ ...hit, role })),
  );
  const changed = new Set(targets.items.map((item) => item.ref));
  const roles = new Map([...hits.map((hit) => [hit.symbol.ref, hit.role]), ...[...changed].map((ref) => [ref, "changed"])]);
  const chains = hits.toSorted((a, b) => a.depth - b.depth).map((hit) => ({
    refs: [hit.symbol.ref, ...hit.path.map((step) => step.to)],
    steps: hit.path,
  }));
  for (const { refs } of chains) roles.set(refs.at(-1), "changed");
  const refs = new Set([...roles.keys(), ...chains.flatMap((chain) => chain.refs)]);
  const byFile = refs.size > MOST_BOXES;
  const boxOf = (ref) => (byFile ? splitRef(ref)[0] : ref);
  const members = Map.groupBy(refs, boxOf);

  // Whole chains, the nearest first, so that every box has a path to the change.
  const shown = new Set();
  const edges = new Map();
  for (const { refs, steps } of [...chains, ...[...changed].map((ref) => ({ refs: [ref], steps: [] }))]) {
    const boxes = refs.map(boxOf);
    if (new Set([...shown, ...boxes]).size > MOST_BOXES) continue;
    for (const box of boxes) shown.add(box);
    // One arrow a box, by its shortest way, keeps the picture a tree.
    steps.forEach(({ edge, precision }, index) => {
      const [user, used] = boxes.slice(index, index + 2);
      const key = byFile ? user : JSON.stringify([user, used]);
      if (user === used || edges.has(key)) return;
      const label = `${user} ${spaced(edge.toLowerCase())} ${used} (${precision})`;
      edges.set(key, { source: used, target: user, label, isDashed: precision === "heuristic" });
    });
  }

  const nodes = [...shown].map((id) => {
    const own = members.get(id).map((ref) => roles.get(ref) ?? "affected");
    const role = Object.keys(TONES).find((each) => own.includes(each));
    const [path, title] = splitRef(id);
    const folder = path.slice(0, path.lastIndexOf("/") + 1);
    const note = byFile ? [folder, counted(own.length, "symbol")].filter(Boolean).join(" · ") : path;
    return { id, title, note, tone: TONES[role], label: `${id}: ${role}`, href: link("symbol", { ref: id, at }) };
  });
  const isCut = shown.size < members.size || [targets, affected, routes, tests].some((page) => page.total > page.items.length);
  const note = [byFile && "Grouped by file.", isCut && "The nearest are shown."].filter(Boolean).join(" ");
  return { nodes, edges: [...edges.values()], note };
}
