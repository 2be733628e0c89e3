// What waits for a person: requests to run programs, plans, change sets, and proposals to hide problems.
import { useIdentity } from "../core/identity.js";
import { POLL, useQuery } from "../core/query.js";
import { link } from "../core/route.js";
import { counted, when } from "../core/words.js";
import { Answer, Badge, Card, Empty, Heading, List, Loading, Split } from "../parts/basics.js";
import { ChangeSet } from "../parts/change-set.js";
import { Decision } from "../parts/decision.js";
import { Plan } from "../parts/plan.js";
import { html } from "../vendor/libraries.js";

const REQUESTS = `{
  trust(limit: 200) { requests { total items { id state purpose covers once askedBy askedAt decidedAt } } }
}`;
const APPROVALS = "{ approvals(limit: 20) { plans { total items { id } } } }";
const SETS = `{ changes(state: "pending", limit: 50) { sets { total items { id title author time files } } } }`;
const HIDING = `{
  problemsSuppressions(limit: 200) { suppressions { items { id status problem rule producer pattern reason by problems } } }
}`;
const deciding = (field) => `mutation($ids: [String!]!) { ${field}(ids: $ids) { requests { total } } }`;

export default function Access({ parameters }) {
  const { isOperator, hasCheckout } = useIdentity();
  const onlyReads = html`
    <${Empty} title="Nothing is decided here">
      This server reads a team's store, and runs nothing. Requests belong to a checkout: run <code>kg serve</code> there.
    <//>`;
  const waiting = html`
    ${!isOperator && html`
      <p class="notice">
        This page holds the client token, which cannot decide. Open the operator's link that <code>kg serve</code> printed.
      </p>`}
    <${Requests} chosenSet=${parameters.set} />`;
  return html`
    <div class="stack narrow">
      <${Heading} title="Access" note="What an agent cannot allow itself." />
      ${isOperator === undefined ? html`<${Loading} />` : hasCheckout ? waiting : onlyReads}
    </div>`;
}

/** One is open at a time, since its preview builds a revision. */
function ChangeSets({ chosen }) {
  const sets = ({ changes }) => {
    const open = changes.sets.items.find((each) => each.id === chosen) ?? changes.sets.items[0];
    return html`
      <${List} page=${changes.sets} more="kg changes" none="None is waiting. One appears here when an agent proposes edits.">
        ${(each) => html`
          <div class="request">
            <${Split}>
              <a href=${link("access", { set: each.id })} aria-current=${each === open}><strong>${each.title}</strong></a>
              <span class="quiet small">${counted(each.files, "file")}, by ${each.author}, ${when(each.time)}</span>
            <//>
            ${each === open && html`<${ChangeSet} id=${each.id} />`}
          </div>`}
      <//>`;
  };
  return html`<${Card} title="Change sets"><${Answer} of=${useQuery(SETS, {}, POLL)}>${sets}<//><//>`;
}

function Approvals() {
  const plans = ({ approvals }) => html`
    <${List} page=${approvals.plans} more="kg approvals" none="No verification plan of this revision waits for a person.">
      ${({ id }) => html`<${Plan} id=${id} withReasons />`}
    <//>`;
  return html`<${Card} title="Human approvals"><${Answer} of=${useQuery(APPROVALS, {}, POLL)}>${plans}<//><//>`;
}

function Hiding() {
  const { data } = useQuery(HIDING);
  const proposed = data?.problemsSuppressions.suppressions.items.filter((each) => each.status === "proposed");
  const choice = (label, field, id) => [label, `mutation($id: String!) { ${field}(id: $id) { suppressions { total } } }`, { id }];
  const proposal = ({ id, problem, rule, producer, pattern, reason, by, problems }) => html`
    <div class="request">
      <strong>Hide ${problem ?? `rule ${rule}`}${producer && ` of ${producer}`}${pattern && ` in ${pattern}`}</strong>
      <p class="written">${reason}</p>
      <p class="quiet small">Proposed by ${by}. It would hide ${counted(problems, "problem")} now.</p>
      <${Decision} choices=${[choice("Accept", "problemsAccept", id), choice("Reject", "problemsRestore", id)]} />
    </div>`;
  return proposed?.length > 0 && html`
    <${Card} title="Proposals to hide problems" count=${proposed.length}><${List} page=${proposed}>${proposal}<//><//>`;
}

function Requests({ chosenSet }) {
  const result = useQuery(REQUESTS, {}, POLL);
  const lists = ({ trust: { requests } }) => {
    const { pending = [], decided = [] } = Object.groupBy(requests.items, (each) => (each.state === "pending" ? "pending" : "decided"));
    const request = (each) => html`<${Request} ...${each} />`;
    return html`
      <${Card} title="Requests" count=${pending.length}>
        <${List} page=${pending} none="None is waiting. One appears here when an agent wants to run tests or a language server.">
          ${request}
        <//>
      <//>
      <${Approvals} />
      <${ChangeSets} chosen=${chosenSet} />
      <${Hiding} />
      ${decided.length > 0 && html`
        <${Card} title="Decided" count=${requests.total - pending.length}>
          <${List} page=${{ items: decided, total: requests.total - pending.length }} more="kg trust">${request}<//>
        <//>`}`;
  };
  return html`<${Answer} of=${result}>${lists}<//>`;
}

function Request({ id, state, purpose, covers, once, askedBy, askedAt, decidedAt }) {
  const choice = (label, field) => [label, deciding(field), { ids: [id] }];
  const choices =
    state === "pending" ? [choice("Approve", "trustApprove"), choice("Deny", "trustDeny")] : [choice("Revoke", "trustRevoke")];
  return html`
    <div class="request">
      <${Split}><strong>${purpose}</strong><${Badge} state=${state} /><//>
      <pre class="command whole">${covers.join("\n")}</pre>
      <p class="quiet small">
        Asked by ${askedBy}, ${when(askedAt)}${decidedAt && `. Decided ${when(decidedAt)}`}.${" "}
        ${once ? "An approval is for one use." : "A program that is allowed can do all that you can."}
      </p>
      <${Decision} choices=${choices} />
    </div>`;
}
