// The panel of one arrow: the imports and calls behind it.
import { useQuery } from "../core/query.js";
import { amended, link } from "../core/route.js";
import { number, spaced, usesText } from "../core/words.js";
import { Answer, Badge, Card, CodeLink, Group, PathLink } from "../parts/basics.js";
import { html, useState } from "../vendor/libraries.js";

const DEPENDENCY = `query($from: String!, $to: String!, $at: String, $limit: Int) {
  dependency(source: $from, target: $to, at: $at, limit: $limit) {
    dependency { state imports calls guesses }
    files { total items { path target totalSites sites { edge source target lines provider precision } } }
  }
}`;
const ADVICE = {
  undeclared: "The design does not allow this. Remove these uses, or add the component to depends_on.",
  unobserved: "The design declares this, and no import or call shows it. Remove it from depends_on if it is gone.",
};

export function DependencyPanel({ from, to, at, close }) {
  const [limit, setLimit] = useState(15);
  const result = useQuery(DEPENDENCY, { from, to, at, limit }, { keep: true });
  const end = (id) => html`<a href=${amended({ component: id, from: "", to: "" })}>${id}</a>`;

  const site = ({ edge, source, target, lines, provider, precision }) => html`
    <p class="site small">
      <a class="amount" href=${link("symbol", { ref: source, line: lines[0], at })} title="${source}, ${precision} by ${provider}">
        line ${lines[0]}
      </a>
      <span>
        <span class="quiet">${spaced(edge.toLowerCase())}</span> <${CodeLink} to=${target} at=${at} bare />${" "}
        ${precision !== "syntax" && html`<${Badge} state=${precision} />`}
      </span>
    </p>`;

  const details = ({ dependency: { dependency, files } }) =>
    dependency
      ? html`
        <p class="row"><${Badge} state=${dependency.state} /><span class="quiet">${usesText(dependency)}</span></p>
        <p>${ADVICE[dependency.state]}</p>
        <${Group} title="Pairs of files" page=${files} more=${() => setLimit(limit * 4)}>
          ${({ path, target, sites, totalSites }) => html`
            <p><${PathLink} path=${path} at=${at} /> <span class="quiet">→</span> <${PathLink} path=${target} at=${at} /></p>
            ${sites.map(site)}
            ${totalSites > sites.length && html`<p class="quiet small">${number(totalSites - sites.length)} more in this file</p>`}`}
        <//>`
      : html`<p class="quiet">No such dependency is declared or seen.</p>`;

  return html`
    <${Card} title="Dependency" tools=${close}>
      <p class="lead">${end(from)} → ${end(to)}</p>
      <${Answer} of=${result}>${details}<//>
    <//>`;
}
