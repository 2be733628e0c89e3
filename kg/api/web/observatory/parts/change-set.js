// A proposed change set: its diffs and what it would break, to accept or reject by file or whole.
import { useIdentity } from "../core/identity.js";
import { useQuery } from "../core/query.js";
import { counted, number } from "../core/words.js";
import { html } from "../vendor/libraries.js";
import { Answer, Badge, Group, List, PathLink, Prose, Split } from "./basics.js";
import { Decision } from "./decision.js";
import { Finding, FINDINGS, Reason, REASONS } from "./findings.js";

const USES = "total items { path line cause }";
const PREVIEW = `query($id: String!) {
  changesShow(id: $id, limit: 200) {
    nextStep files { total items { path change movedFrom state stale added removed diff nextOffset } }
    effects { risk reasons { ${REASONS} } broken { ${USES} } toCheck { ${USES} } drift { ${FINDINGS} } }
  }
}`;
const deciding = (field) => `mutation($id: String!, $files: [String!]) { ${field}(id: $id, files: $files) { nextStep } }`;
const APPLY = "mutation($id: String!) { changesApply(id: $id) { changeSet { state } } }";

export function ChangeSet({ id }) {
  const { offers } = useIdentity();
  const choices = (files, suffix) => [
    [`Accept${suffix}`, deciding("changesAccept"), { id, files }],
    [`Reject${suffix}`, deciding("changesReject"), { id, files }],
  ];
  const use = ({ path, line, cause }) => html`<${PathLink} path=${path} line=${line} /> <${Prose} text=${cause} />`;

  const file = ({ path, change, movedFrom, state, stale, added, removed, diff, nextOffset }) => html`
    <section class="request" aria-label=${path}>
      <${Split}>
        <span><code>${movedFrom && `${movedFrom} → `}${path}</code> <span class="quiet">${change}, +${number(added)} −${number(removed)}</span></span>
        <span class="row">${stale && html`<${Badge} state="stale" />`}<${Badge} state=${state} /></span>
      <//>
      ${diff && html`<${Diff} text=${diff} />`}
      ${nextOffset !== null && html`
        <p class="notice">This diff is cut short. <code>kg changes show ${id}</code> with <code>--file</code> has the rest.</p>`}
      <${Decision} choices=${choices([path], "")} isMinor />
    </section>`;

  const preview = ({ changesShow: { files, effects, nextStep } }) => {
    const accepted = files.items.filter((each) => each.state === "accepted");
    const canApply = offers("changesApply") && accepted.length > 0 && !accepted.some((each) => each.stale);
    return html`
      ${effects && html`
        <p class="row">
          <${Badge} state=${effects.risk}>${effects.risk} risk<//>
          ${!(effects.broken.total || effects.toCheck.total) && "No known use breaks."}
        </p>`}
      <${List} page=${files} more="kg changes show ${id} --limit 5000">${file}<//>
      ${effects && html`
        <${Group} title="Broken uses" page=${effects.broken}>${use}<//>
        <${Group} title="Uses to check" page=${effects.toCheck}>${use}<//>
        <${Group} title="New drift" page=${effects.drift}>${(finding) => html`<${Finding} finding=${finding} />`}<//>
        <${Group} title="Why" page=${effects.reasons}>${(reason) => html`<${Reason} ...${reason} />`}<//>`}
      <p class="quiet"><${Prose} text=${nextStep} /></p>
      <${Decision} choices=${[
        ...(canApply ? [[`Apply ${counted(accepted.length, "accepted file")}`, APPLY, { id }]] : []),
        ...choices(null, " all"),
      ]} />`;
  };
  return html`<${Answer} of=${useQuery(PREVIEW, { id })} what="Working out its effects">${preview}<//>`;
}

function Diff({ text }) {
  const line = (each) => html`<${each[0] === "+" ? "ins" : each[0] === "-" ? "del" : "span"}>${each}<//>`;
  return html`<pre class="diff">${text.split("\n").map(line)}</pre>`;
}
