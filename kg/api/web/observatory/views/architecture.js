// The first view: the components, declared against actual, under the figures that sum them up.
import { useQuery } from "../core/query.js";
import { amended, link } from "../core/route.js";
import { counted, number, sum } from "../core/words.js";
import { ARCHITECTURE, componentGraph, omissions } from "../diagram/components.js";
import { Diagram, Key } from "../diagram/diagram.js";
import { Matrix } from "../diagram/matrix.js";
import { Answer, Badge, Card, Empty, Group, Past, PathLink, Prose, Split, Tabs } from "../parts/basics.js";
import { Figure, sharesText } from "../parts/figure.js";
import { Finding, FINDINGS } from "../parts/findings.js";
import { html, useMemo } from "../vendor/libraries.js";
import { ComponentPanel } from "./component.js";
import { DependencyPanel } from "./dependency.js";

const STRUCTURE = `query($at: String) {
  architecture(at: $at, limit: 5000) { ${ARCHITECTURE} }
  designStatus(at: $at) { state diagnostics { total items { path line severity message } } }
  evidence(at: $at, limit: 1) { counts { proven stale unproven inconclusive failing } }
}`;
// Asked after the diagram is drawn, since it may have to index the last commit or run rules.
const DRIFT = `query($at: String) { drift(at: $at, limit: 500) { blocking findings { ${FINDINGS} } } }`;
const LISTED = 12;

export default function Architecture({ parameters }) {
  const { at } = parameters;
  const structure = useQuery(STRUCTURE, { at });
  const drift = useQuery(DRIFT, { at }, { skip: !structure.data });
  return html`
    <${Answer} of=${structure} what="Reading the repository. A first index of a large one takes some seconds">
      ${(data) => html`<${Board} ...${data} drift=${drift} parameters=${parameters} />`}
    <//>`;
}

function Board({ architecture, designStatus, evidence, drift, parameters: { component, from, to, as, at } }) {
  const chosen = [component, from, to].filter(Boolean);
  const graph = useMemo(() => componentGraph(architecture, { wanted: chosen }), [architecture, component, from, to]);
  if (!graph.nodes.length && designStatus.state !== "invalid") {
    return html`
      <${Empty} title="There is no source code here yet">
        Add some and it appears, or run <code>kg status</code> to see which files were not read.
      <//>`;
  }
  const nodes = graph.nodes.map((node) => ({ ...node, href: link("architecture", { component: node.id, as, at }) }));
  const edges = graph.edges.map((edge) => ({
    ...edge,
    href: link("architecture", { from: edge.source, to: edge.target, as, at }),
  }));
  const chosenEdge = edges.find((edge) => edge.source === from && edge.target === to);
  const isMatrix = as === "matrix";
  const tabs = [["Layers", amended({ as: "" }), !isMatrix], ["Matrix", amended({ as: "matrix" }), isMatrix]];
  const legend = html`
    ${architecture.inferred
      ? html`<${Key} tone="plain">uses<//>`
      : html`<${Key} tone="plain">aligned<//><${Key} tone="bad">undeclared<//><${Key} tone="warn" isDashed>unobserved<//>`}
    <span>${omissions(architecture, graph)}</span>`;
  const close = html`<a class="close" href=${link("architecture", { as, at })} aria-label="Close" title="Esc">×</a>`;

  return html`
    <div class="board">
      <h1 class="unseen">Architecture</h1>
      <${Figures} architecture=${architecture} proof=${evidence.counts} drift=${drift} />
      <${Card}
        title=${architecture.inferred ? "Architecture, inferred from folders" : "Architecture, declared and actual"}
        tools=${html`<${Past} at=${at} /><${Tabs} label="Form" choices=${tabs} />`} flush
      >
        <${isMatrix ? Matrix : Diagram}
          name="Architecture" nodes=${nodes} edges=${edges} chosen=${component} chosenEdge=${chosenEdge} legend=${legend}
        />
      <//>
      <aside>
        ${component
          ? html`<${ComponentPanel} key=${component} id=${component} at=${at} drift=${drift} close=${close} />`
          : from && to
            ? html`<${DependencyPanel} key=${[from, to].join()} from=${from} to=${to} at=${at} close=${close} />`
            : html`<${Summary} architecture=${architecture} design=${designStatus} drift=${drift} />`}
      </aside>
    </div>`;
}

function Figures({ architecture: { inferred, components, dependencies, sourceFiles, ownedFiles }, proof, drift }) {
  const count = (state) => [state, dependencies.items.filter((edge) => edge.state === state).length];
  const states = ["aligned", "undeclared", "unobserved"].map(count);
  const proofs = Object.entries(proof ?? {});
  const provable = sum(proofs, ([, count]) => count);
  const { blocking, findings } = drift.data?.drift ?? {};
  const advisory = findings && findings.total - blocking;
  const absent = (title, why) => html`<${Figure} title=${title} value="–">${why}<//>`;
  const lines = sum(components.items, (each) => each.lines);
  return html`
    <div class="figures">
      <${Figure} title="Components" value=${components.total} unit=${inferred ? "inferred" : "declared"}
        shares=${components.items.slice(0, 40).map((each) => ["changing", each.lines])}>
        ${counted(lines, "line")} · ${counted(dependencies.total, "dependency", "dependencies")}
      <//>
      ${inferred && !findings?.total
        ? absent("Drift", "Needs a design to compare with")
        : html`
          <${Figure} title="Drift" value=${blocking ?? (drift.error ? "?" : "…")} shares=${states}
            unit=${findings && `blocking · ${number(advisory)} advisory`} tone=${blocking ? "bad" : "plain"}>
            ${sharesText(states) || "No dependency is declared or seen"}
          <//>`}
      ${inferred || !sourceFiles
        ? absent("Implementation coverage", inferred ? "Needs components that map the code" : "There is no source file")
        : html`
          <${Figure} title="Implementation coverage" value="${Math.floor((100 * ownedFiles) / sourceFiles)}%"
            unit="of source files" shares=${[["complete", ownedFiles], ["partial", sourceFiles - ownedFiles]]}>
            ${number(ownedFiles)} of ${number(sourceFiles)} are in a component
          <//>`}
      ${provable
        ? html`
          <${Figure} title="Proof" href=${link("requirements")} value=${proof.proven} shares=${proofs}
            unit="of ${counted(provable, "requirement")} proven" tone=${proof.failing ? "bad" : "plain"}>
            ${sharesText(proofs)}
          <//>`
        : absent("Proof", "Needs requirements with tests")}
    </div>`;
}

function Summary({ architecture: { inferred, components }, design, drift }) {
  const diagnostics = html`
    <${Group} title="In the design files" page=${design.diagnostics} more="kg design status">
      ${({ path, line, severity, message }) => html`
        <p><${Badge} state=${severity} /> <${Prose} text=${message} /></p>
        <p class="small"><${PathLink} path=${path} line=${line} /></p>`}
    <//>`;
  const adoption = html`
    <p>No components are declared, so these come from the folders. To hold the code to them, run:</p>
    <pre class="command">kg design init --infer${"\n"}kg check</pre>
    <p class="quiet">Then edit <code>.kg/design/components.yaml</code>. This page follows as you save.</p>`;
  const findings = ({ drift: { findings } }) => html`
    <${Group} title="Drift" page=${{ ...findings, items: findings.items.slice(0, LISTED) }} more="kg drift"
      none=${design.state === "invalid" ? "None is seen, but the errors above may hide some." : "The code keeps to its design."}>
      ${(finding) => html`<${Finding} finding=${finding} />`}
    <//>`;
  return html`
    <${Card} title=${inferred ? "Adopt this architecture" : "At a glance"}>
      ${inferred && adoption}${diagnostics}
      ${design.state !== "missing" && html`<${Answer} of=${drift} what="Looking for drift">${findings}<//>`}
      <${Group} title="Components, by lines" page=${components} more="kg architecture">
        ${({ id, name, lines, proof }) => html`
          <${Split}>
            <a href=${amended({ component: id })}>${name}</a>
            <span class="row"><${Badge} state=${proof} /><span class="quiet amount">${number(lines)}</span></span>
          <//>`}
      <//>
    <//>`;
}
