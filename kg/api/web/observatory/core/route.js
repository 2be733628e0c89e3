// All that a view shows is named in the address, as #/view?name=value, so links and the back button work.
import { store } from "./store.js";
import { takeTokenFromAddress } from "./token.js";

function readAddress() {
  takeTokenFromAddress();
  const [, view, query] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { view: view || "architecture", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

const route = store(readAddress());
addEventListener("hashchange", () => route.set(readAddress()));

export const useRoute = route.use;

export function link(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

/** This view, with some parameters changed. */
export const amended = (changes) => link(route.get().view, { ...route.get().parameters, ...changes });

export const go = (address) => location.assign(address);

/** The page of a node, from its kind or label and its ref. */
export function pageOf(kind, ref, at) {
  if (kind.toLowerCase() === "component") return link("architecture", { component: ref, at });
  if (kind.toLowerCase() === "requirement") return link("requirements", { id: ref });
  return link("symbol", { ref, at });
}
