// The panel of one component.
import { useQuery } from "../core/query.js";
import { amended, link } from "../core/route.js";
import { counted, number, revisionName, usesText } from "../core/words.js";
import { Answer, Badge, Card, Group, PathLink, Split, wrapping } from "../parts/basics.js";
import { Finding } from "../parts/findings.js";
import { Problem, PROBLEMS } from "../parts/problem.js";
import { html, useState } from "../vendor/libraries.js";

const ARROWS = "total items { source target state imports calls guesses }";
const COMPONENT = `query($id: String!, $at: String, $limit: Int) {
  component(id: $id, at: $at, limit: $limit) {
    inferred base { id origin commit } component { name files lines proof }
    responsibilities { total items } mappings { total items } scopes { total items }
    requirements { total items { id title state } }
    files { total items { label count } } changed { total items { path change } }
    problems { ${PROBLEMS} }
    uses { ${ARROWS} } usedBy { ${ARROWS} }
  }
}`;

export function ComponentPanel({ id, at, drift, close }) {
  const [limit, setLimit] = useState(12);
  const result = useQuery(COMPONENT, { id, at, limit }, { keep: true });
  const more = () => setLimit(limit * 5);
  const isOwn = ({ kind, subject, target }) => subject === id || (kind.endsWith("-dependency") && target === id);

  const arrow = (end) => (edge) => html`
    <${Split}>
      <a href=${amended({ component: "", from: edge.source, to: edge.target })}>${wrapping(edge[end])}</a>
      <span class="row">
        ${edge.state.startsWith("un") && html`<${Badge} state=${edge.state} />`}
        <span class="quiet small">${usesText({ ...edge, guesses: edge.imports + edge.calls ? 0 : edge.guesses })}</span>
      </span>
    <//>`;

  const details = ({ component: { component: box, inferred, base, ...lists } }) => html`
    <p class="row quiet">
      ${counted(box.files, "file")} · ${counted(box.lines, "line")}${inferred && " · inferred"}<${Badge} state=${box.proof} />
    </p>
    <${Group} title="Responsibilities" page=${lists.responsibilities} more=${more}
      none=${!inferred && "None is declared. Add \`responsibilities\` to the component."}>${(text) => text}<//>
    <${Group} title="Mapped code" page=${lists.mappings} more=${more} none="None. Add \`implementation\` to the component.">
      ${(mapping) => html`<code>${mapping}</code>`}
    <//>
    <${Group} title="Drift" page=${drift.data?.drift.findings.items.filter(isOwn) ?? []}>
      ${(finding) => html`<${Finding} finding=${finding} />`}
    <//>
    <${Group} title="Problems" page=${lists.problems} more=${more}>${(problem) => html`<${Problem} ...${problem} at=${at} />`}<//>
    <${Group} title="Requirements" page=${lists.requirements} more=${more}>
      ${(each) => html`<${Split}><a href=${link("requirements", { id: each.id })}>${each.title}</a><${Badge} state=${each.state} /><//>`}
    <//>
    <${Group} title="Changed paths" page=${lists.changed} more=${more} none="None since ${revisionName(base)}.">
      ${({ path, change }) => html`
        <${Split}><${PathLink} path=${path} at=${change === "removed" ? base.id : at} /><${Badge} state=${change} /><//>`}
    <//>
    <${Group} title="Scopes" page=${lists.scopes} more=${more}>${(scope) => scope}<//>
    <${Group} title="Uses" page=${lists.uses} more=${more}>${arrow("target")}<//>
    <${Group} title="Used by" page=${lists.usedBy} more=${more}>${arrow("source")}<//>
    <${Group} title="Files, by lines" page=${lists.files} more=${more}>
      ${({ label, count }) => html`<${Split}><${PathLink} path=${label} at=${at} /><span class="quiet amount">${number(count)}</span><//>`}
    <//>`;

  return html`
    <${Card} title=${result.data?.component.component.name ?? id} tools=${close}>
      <${Answer} of=${result} optionLink=${(component) => amended({ component })}>${details}<//>
    <//>`;
}
