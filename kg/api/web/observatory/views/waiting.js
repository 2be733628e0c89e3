// How many decisions wait for the operator, for the navigation.
import { useQuery } from "../core/query.js";
import { html } from "../vendor/libraries.js";

export const POLL = { every: 2500 }; // requests are records outside the graph, and no event tells of them
const WAITING = "{ trust(limit: 200) { requests { items { state } } } }";

export function WaitingCount() {
  const { data } = useQuery(WAITING, {}, POLL);
  const count = data?.trust.requests.items.filter((request) => request.state === "pending").length;
  return count > 0 && html` <span class="badge warn" aria-label="${count} waiting">${count}</span>`;
}
