// Numbers, names and states as the page writes them.

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
export const spaced = (word) => word.replaceAll(/[-_]/g, " ");
export const when = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** The path and the name in a ref such as `shop/cart.py::Cart.total`. A file's name is its last step. */
export function splitRef(ref) {
  const at = ref.indexOf("::");
  return at < 0 ? [ref, ref.split("/").at(-1)] : [ref.slice(0, at), ref.slice(at + 2)];
}

export function revisionName({ id, origin, commit }) {
  if (origin === "empty") return "the empty tree";
  return origin === "commit" ? `commit ${commit.slice(0, 8)}` : `work tree ${id.slice(0, 9)}`;
}

/** As a POSIX shell reads it, since a path may hold anything and a command is there to be pasted. */
export const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

export const usesText = ({ imports, calls, guesses }) =>
  Object.entries({ import: imports, call: calls, "possible call": guesses })
    .filter(([, count]) => count)
    .map(([noun, count]) => counted(count, noun))
    .join(", ") || "no import or call";

const TONES = {
  good: "aligned proven pass passed stable complete approved accepted added low valid ready applied",
  bad: "undeclared failing fail failed blocking needs_convergence denied rejected removed high critical error missing invalid blocked",
  warn: "unobserved advisory inconclusive disagree partial incomplete pending medium warning heuristic",
  stale: "stale",
  info: "changing changed moved renamed modified semantic runtime",
};
const TONE_OF = new Map(
  Object.entries(TONES).flatMap(([tone, words]) => words.split(" ").map((word) => [word, tone])),
);

/** One colour for a state, wherever it is shown. */
export const toneOf = (state) => TONE_OF.get(state) ?? "plain";
