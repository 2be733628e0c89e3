// A verification plan: what blocks it, what has passed, and a person's say.
import { useIdentity } from "../core/identity.js";
import { POLL, useQuery } from "../core/query.js";
import { link } from "../core/route.js";
import { when } from "../core/words.js";
import { html } from "../vendor/libraries.js";
import { Answer, Badge, Group, Prose, Split } from "./basics.js";
import { Decision } from "./decision.js";
import { Reason, REASONS } from "./findings.js";

const GATES = "total items { kind subject result detail }";
const STATUS = `query($id: String) {
  planStatus(planId: $id, limit: 100) {
    plan { id state risk base approval requirements madeBy time } notes
    reasons { ${REASONS} } blockers { ${GATES} } passed { ${GATES} }
  }
}`;
const deciding = (field) => `mutation($id: String!, $note: String) { ${field}(planId: $id, note: $note) { ready } }`;

/** With no `id`, the plan of this revision, or else the newest. `none` stands in where there is no plan. */
export function Plan({ id, none, withReasons }) {
  const { hasCheckout } = useIdentity();
  const result = useQuery(STATUS, { id }, { ...POLL, skip: !hasCheckout });
  if (none && result.error?.code === "not_found") return none;
  if (hasCheckout === false) return html`<p class="quiet">Plans are kept in a checkout, and a store has none.</p>`;
  const gate = ({ kind, subject, result, detail }) => html`
    <${Split}><span><span class="quiet">${kind}</span> ${subject}</span><${Badge} state=${result} /><//>
    <p class="quiet small"><${Prose} text=${detail} /></p>`;
  const status = ({ planStatus: { plan, notes, reasons, blockers, passed } }) => html`
    <p class="row">
      <${Badge} state=${plan.state} /><strong>${plan.risk} risk</strong>
      <a href=${link("change", { base: plan.base })}>since ${plan.base.slice(0, 8)}</a>
      ${plan.approval !== "not_required" && html`<${Badge} state=${plan.approval}>approval ${plan.approval}<//>`}
    </p>
    <p class="quiet small">${plan.id}, by ${plan.madeBy}, ${when(plan.time)}</p>
    ${plan.state === "stale" && html`<p>It was made for another revision. <code>kg plan</code> makes one for this.</p>`}
    ${notes.map((text) => html`<p><${Prose} text=${text} /></p>`)}
    ${withReasons && html`
      <${Group} title="Why" page=${reasons}>
        ${(reason) => html`<${Reason} ...${reason} />`}
      <//>`}
    <${Group} title="Blockers" page=${blockers} more="kg plan status">${gate}<//>
    <${Group} title="Passed" page=${passed} more="kg plan status">${gate}<//>
    ${plan.approval !== "not_required" && ["ready", "blocked"].includes(plan.state) && html`
      <${Decision} key=${plan.id} withNote choices=${[
        plan.approval !== "approved" && ["Approve", deciding("planApprove"), { id: plan.id }],
        plan.approval !== "denied" && ["Deny", deciding("planDeny"), { id: plan.id }],
      ].filter(Boolean)} />`}`;
  return html`<div class="request"><${Answer} of=${result}>${status}<//></div>`;
}
