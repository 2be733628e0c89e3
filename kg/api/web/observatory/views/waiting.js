// How many decisions wait for the operator, for the navigation.
import { useIdentity } from "../core/identity.js";
import { POLL, useQuery } from "../core/query.js";
import { html } from "../vendor/libraries.js";

const WAITING = `{
  trust(limit: 200) { requests { items { state } } }
  approvals(limit: 1) { plans { total } }
  changes(state: "pending", limit: 1) { sets { total } }
  graph { suppressions(where: {status: "proposed"}, first: 1) { totalCount } }
}`;

export function WaitingCount() {
  const { data } = useQuery(WAITING, {}, { ...POLL, skip: !useIdentity().hasCheckout });
  const requests = data?.trust.requests.items.filter((request) => request.state === "pending");
  const count = data && requests.length + data.approvals.plans.total + data.changes.sets.total + data.graph.suppressions.totalCount;
  return count > 0 && html` <span class="badge warn" aria-label="${count} waiting">${count}</span>`;
}
