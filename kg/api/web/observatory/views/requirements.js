// Each requirement, from what is desired to whether the code has converged on it.
import { useQuery } from "../core/query.js";
import { link } from "../core/route.js";
import { counted, revisionName, spaced, toneOf } from "../core/words.js";
import { Answer, Badge, Card, CodeLink, Empty, Group, Heading, List, PathLink, Prose, Split } from "../parts/basics.js";
import { Evidence, EVIDENCE } from "../parts/evidence.js";
import { html } from "../vendor/libraries.js";

const ALL = "{ trace(limit: 2000) { requirements { total items { id title state proof } } } }";
const RULES = `
  constraints(first: 200) { nodes { ref title statement } }
  decisions(first: 200) { nodes { ref title decision status rationale } }`;
const ONE = `query($id: String!, $node: ID!) {
  trace(requirement: $id) { requirements { items {
    title priority trace state proof reasons components { id covered entries } acceptance { id entries proof }
  } } }
  evidence(subject: $id, limit: 200) { criteria { items { id state reason } } evidence { ${EVIDENCE} } }
  graph { nodes(ids: [$node]) { ... on RequirementNode {
    path line intent risk ${RULES}
    components(first: 200) { nodes { ref name ${RULES} } }
    acceptances(first: 200) { nodes { ref title statement } }
  } } }
}`;
const CHANGED = `query($id: String!) {
  component(id: $id, limit: 8) { base { id origin commit } changed { total items { path change } } }
}`;
const CONVERGENCE = {
  stable: "It is traced to code and tests, has no drift, and no change touches it.",
  changing: "A change touches it, and has brought no drift.",
  needs_convergence: "Resolve what is listed here.",
  incomplete: "It lacks a component with code, or a criterion with a test. `kg check` says which.",
};
const TO_PROVE = {
  stale: "The code or design has changed since this ran. Run `kg verify`.",
  unproven: "Run `kg verify`, or import a report with `kg evidence import`.",
};

export default function Requirements({ parameters: { id } }) {
  const page = ({ trace: { requirements } }) => {
    const chosen = id ?? requirements.items[0]?.id;
    if (!chosen) {
      return html`
        <${Empty} title="No requirement is declared">
          Run <code>kg design init</code>, and add one to <code>.kg/design/requirements.yaml</code> with the
          ${" "}components that implement it and the criteria that accept it.
        <//>`;
    }
    return html`
      <div class="with-index">
        <${Card} title="Requirements" count=${requirements.total}>
          <${List} page=${requirements} more="kg trace">
            ${(each) => html`
              <a class="entry" href=${link("requirements", { id: each.id })} aria-current=${each.id === chosen}>
                <strong>${each.title}</strong>
                <span class="row"><span class="quiet small">${each.id}</span><${Badge} state=${each.state} /><${Badge} state=${each.proof} /></span>
              </a>`}
          <//>
        <//>
        <${Requirement} id=${chosen} />
      </div>`;
  };
  return html`<${Answer} of=${useQuery(ALL)}>${page}<//>`;
}

function Requirement({ id }) {
  const page = ({ trace, evidence, graph }) => {
    const [traced] = trace.requirements.items;
    const [node] = graph.nodes;
    const holders = [node, ...node.components.nodes];
    const gathered = (kind) => [...new Map(holders.flatMap((each) => each[kind].nodes).map((each) => [each.ref, each])).values()];
    const nameOf = (component) => node.components.nodes.find((each) => each.ref === component)?.name ?? component;
    return html`
      <${Heading} title=${traced.title} note=${html`${id} · ${traced.priority} priority · <${PathLink} ...${node} />`}>
        ${node.risk?.map((risk) => html`<${Badge} state=${risk} />`)}
      <//>
      <ol class="stages">
        <${Stage} title="Desired">
          <p class="lead">${node.intent}</p>
          <${List} page=${node.acceptances.nodes} none="It has no acceptance criterion. Add \`acceptance\`.">
            ${(each) => html`<p><strong>${each.title}</strong></p><p class="quiet">${each.statement}</p>`}
          <//>
        <//>
        <${Stage} title="Actual" state=${traced.trace}>
          <${List} page=${traced.components} none="No component implements it. Add \`implemented_by\`.">
            ${(each) => html`
              <p class="row">
                <a href=${link("architecture", { component: each.id })}>${nameOf(each.id)}</a>
                ${each.entries.map((entry) => html`<code>${entry}</code>`)}
                ${!each.covered && html`<${Badge} state="missing">mapping missing or broken<//>`}
              </p>`}
          <//>
        <//>
        <${Stage} title="Change">
          <${List} page=${traced.components} none="There is no code to change.">
            ${(each) => html`<${ChangedPaths} id=${each.id} name=${nameOf(each.id)} />`}
          <//>
        <//>
        <${Stage} title="Proof" state=${traced.proof}>
          ${TO_PROVE[traced.proof] && html`<p><${Prose} text=${TO_PROVE[traced.proof]} /></p>`}
          <${List} page=${traced.acceptance} none="With no criterion, nothing can prove it.">
            ${(each) => html`<${Criterion} ...${each} reason=${evidence.criteria.items.find((one) => one.id === each.id)?.reason} />`}
          <//>
          <${Group} title="Evidence" page=${evidence.evidence} more="kg evidence">${(each) => html`<${Evidence} evidence=${each} />`}<//>
        <//>
        <${Stage} title="Convergence" state=${traced.state}>
          <p><${Prose} text=${CONVERGENCE[traced.state] ?? spaced(traced.state)} /></p>
          ${traced.reasons.length > 0 && html`<${List} page=${traced.reasons}>${(text) => html`<${Prose} text=${text} />`}<//>`}
        <//>
      </ol>
      <div class="columns">
        <${Card} title="Constraints">
          <${List} page=${gathered("constraints")} none="None binds it or its components.">
            ${(each) => html`<p><strong>${each.title}</strong></p><p class="quiet">${each.statement}</p>`}
          <//>
        <//>
        <${Card} title="Decisions">
          <${List} page=${gathered("decisions")} none="None affects it or its components.">
            ${(each) => html`
              <${Split}><strong>${each.title}</strong><${Badge} state=${each.status} /><//>
              <p>${each.decision}</p><p class="quiet">${each.rationale}</p>`}
          <//>
        <//>
      </div>`;
  };
  return html`
    <article class="stack">
      <${Answer} of=${useQuery(ONE, { id, node: `design:${id}` })} optionLink=${(id) => link("requirements", { id })}>${page}<//>
    </article>`;
}

const Stage = ({ title, state, children }) => html`
  <li class=${toneOf(state)}>
    <section aria-label=${title}>
      <header><h2>${title}</h2><${Badge} state=${state} /></header>
      <div class="card ${state === "stale" ? "hatched" : ""}">${children}</div>
    </section>
  </li>`;

function Criterion({ id, entries, proof, reason }) {
  const entry = (text) => {
    const test = text.match(/^test:(.+::.+)/s)?.[1];
    return html`<p>${test ? html`<${CodeLink} to=${test} />` : html`<code>${text}</code>`}</p>`;
  };
  return html`
    <${Split}><strong>${id}</strong><${Badge} state=${proof} /><//>
    ${entries.map(entry)}${proof !== "unproven" && html`<p class="quiet small">${reason}</p>`}`;
}

function ChangedPaths({ id, name }) {
  const paths = ({ component: { base, changed } }) => html`
    <p class=${changed.total ? "" : "quiet"}>
      ${name}: ${changed.total ? html`<a href=${link("change")}>${counted(changed.total, "path")} changed</a>` : "unchanged"}
      ${" "}since ${revisionName(base)}
    </p>
    ${changed.items.map(({ path, change }) => html`
      <p class="row"><${Badge} state=${change} /><${PathLink} path=${path} at=${change === "removed" && base.id} /></p>`)}`;
  return html`<${Answer} of=${useQuery(CHANGED, { id })}>${paths}<//>`;
}
