// A change: how risky it is and why, what it reaches, and what would verify it.
import { useQuery } from "../core/query.js";
import { go, link } from "../core/route.js";
import { counted, number, quoted, revisionName, toneOf } from "../core/words.js";
import { Diagram, Key } from "../diagram/diagram.js";
import { impactGraph, ROLES } from "../diagram/impact.js";
import {
  Answer, Badge, Card, CodeLink, Empty, Group, Heading, ItemLink, List, PathLink, Prose, Split, submitting,
} from "../parts/basics.js";
import { Figure } from "../parts/figure.js";
import { Finding, FINDINGS, Reason, REASONS } from "../parts/findings.js";
import { NODE_CHANGES, NodeChange } from "../parts/node-change.js";
import { Plan } from "../parts/plan.js";
import { html, useMemo } from "../vendor/libraries.js";

const HITS = "total items { symbol { ref } precision path { edge to precision } }";
const LISTED = 20;
const CHANGE = `query($base: String) {
  review(base: $base, limit: 60) {
    level revision { id origin commit } base { id origin commit }
    reasons { ${REASONS} }
    files { total items { path change added removed } }
    apiChanges { ${NODE_CHANGES} }
    drift { ${FINDINGS} }
    run { wholeSuite testFiles otherFiles commands { folder arguments } }
  }
  impact(base: $base, limit: 300) {
    depth complete unresolvedCalls notes
    targets { total items { ref } } affected { ${HITS} } routes { ${HITS} } tests { ${HITS} }
    design { total items { ref name kind } }
  }
}`;

export default function Change({ parameters: { base } }) {
  const result = useQuery(CHANGE, { base });
  const review = result.data?.review;
  return html`
    <div class="stack">
      <${Heading} title="Change" note=${review && `From ${revisionName(review.base)} to ${revisionName(review.revision)}`}>
        <form class="row" key=${base} onSubmit=${submitting((form) => go(link("change", { base: form.base.trim() })))}>
          <input name="base" aria-label="Base or range" placeholder="HEAD, main or v1.0..v2.0" defaultValue=${base} size="28" />
          <button>Compare</button>
        </form>
      <//>
      <${Answer} of=${result} what="Comparing">${(data) => html`<${Review} ...${data} base=${base} />`}<//>
    </div>`;
}

function Review({ review, impact, base }) {
  const at = base?.includes("..") && !base.endsWith("..worktree") ? review.revision.id : undefined;
  const graph = useMemo(() => impactGraph(impact, at), [impact, at]);
  if (!review.files.total) {
    return html`
      <${Empty} title="Nothing has changed">
        Save a file and its impact appears here, or look at <a href=${link("change", { base: "HEAD~1..HEAD" })}>the last commit</a>.
      <//>`;
  }
  const command = base ? ` --base ${quoted(base)}` : "";
  const legend = html`
    ${Object.entries(ROLES).map(([role, tone]) => html`<${Key} tone=${tone} isBox>${role}<//>`)}
    <${Key} tone="plain" isDashed>a guess<//><span>${graph.note}</span>`;
  return html`
    <div class="figures">
      <${Figure} title="Risk" value=${review.level} tone=${toneOf(review.level)}>
        ${counted(review.reasons.total, "reason")} · ${counted(review.drift.total, "new finding")} of drift
      <//>
      <${Figure} title="Changed" value=${review.files.total} unit=${review.files.total === 1 ? "file" : "files"}>
        ${counted(review.apiChanges.total, "change")} to the public API
      <//>
      <${Figure} title="Affected" value=${impact.affected.total} unit=${impact.complete ? "in all" : `to depth ${impact.depth}`}>
        ${counted(impact.unresolvedCalls, "unresolved use")} of these names not followed
      <//>
      <${Figure} title="Tests reached" value=${impact.tests.total}>
        ${review.run.wholeSuite ? "Run the whole suite" : `${counted(review.run.testFiles, "test file")} to run`}
      <//>
    </div>
    <div class="with-aside">
      <div class="stack">
        <${Card} title="Impact" flush>
          ${graph.nodes.length
            ? html`<${Diagram} name="Impact" ...${graph} legend=${legend} />`
            : html`<${Empty} title="No code has changed">Only comments, layout or other files differ.<//>`}
        <//>
        <div class="columns">
          <${Card} title="Files" count=${review.files.total}>
            <${List} page=${review.files} more="kg review${command} --limit 1000">
              ${({ path, change, added, removed }) => html`
                <${Split}>
                  <${PathLink} path=${path} at=${change === "removed" ? review.base.id : at} />
                  <span class="row"><span class="quiet amount">+${number(added)} −${number(removed)}</span><${Badge} state=${change} /></span>
                <//>`}
            <//>
          <//>
          <${Card} title="Public API" count=${review.apiChanges.total}>
            <${List} page=${review.apiChanges} more="kg diff ${quoted(base ?? "HEAD")} --limit 1000" none="It is unchanged.">
              ${(change) => html`<${NodeChange} ...${change} before=${review.base.id} after=${at} />`}
            <//>
          <//>
        </div>
        <${Reach} ...${impact} at=${at} command=${command} />
      </div>
      <div class="stack">
        <${Card} title="Why this risk">
          <${List} page=${review.reasons} more="kg risk${command}" none="Nothing raises it.">
            ${(reason) => html`<${Reason} ...${reason} />`}
          <//>
          <${Group} title="New drift" page=${review.drift} more="kg drift${command}">${(each) => html`<${Finding} finding=${each} />`}<//>
        <//>
        <${TestsToRun} ...${review.run} />
        <${Card} title="Verification plan">
          ${at
            ? html`<p class="quiet">A plan is for the work tree, and this is a range.</p>`
            : html`<${Plan} none=${html`<p class="quiet">There is none. <code>kg plan${command}</code> makes one.</p>`} />`}
        <//>
      </div>
    </div>`;
}

function Reach({ affected, routes, tests, design, notes, at, command }) {
  const hits = (title, page) => html`
    <${Group} title=${title} page=${{ ...page, items: page.items.slice(0, LISTED) }} more="kg impact${command}">
      ${({ symbol, path, precision }) => html`
        <${Split}>
          <${CodeLink} to=${symbol.ref} at=${at} />
          <span class="row"><span class="quiet small">${counted(path.length, "step")} away</span><${Badge} state=${precision} /></span>
        <//>`}
    <//>`;
  return html`
    <${Card} title="What it reaches">
      ${notes.map((text) => html`<p class="quiet"><${Prose} text=${text} /></p>`)}
      <p class="row">${design.items.map((item) => html`<span class="badge info" title=${item.kind}><${ItemLink} item=${item} /></span>`)}</p>
      ${hits("Dependents", affected)}${hits("Routes", routes)}${hits("Tests", tests)}
      ${!(affected.total || routes.total || tests.total) && html`<p class="quiet">No use of the changed code is known.</p>`}
    <//>`;
}

function TestsToRun({ wholeSuite, commands, otherFiles }) {
  const line = ({ folder, arguments: words }) =>
    (folder && folder !== "." ? `cd ${quoted(`./${folder}`)} && ` : "") + words.map(quoted).join(" ");
  return html`
    <${Card} title="Tests to run">
      ${wholeSuite && html`<p>The whole suite: <${Prose} text=${wholeSuite} /></p>`}
      ${commands.map((command) => html`<pre class="command" tabindex="0">${line(command)}</pre>`)}
      <${Group} title="With no known runner" page=${otherFiles}>${(path) => html`<${PathLink} path=${path} />`}<//>
      ${!(wholeSuite || commands.length || otherFiles.length) && html`<p class="quiet">No test is known to reach this change.</p>`}
    <//>`;
}
