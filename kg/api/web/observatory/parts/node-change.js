import { html } from "../vendor/libraries.js";
import { Badge, ItemLink, Split } from "./basics.js";

export const NODE_CHANGES = "total items { change was changed oldSignature item { ref name kind signature } }";

/** A symbol, file or design item that differs between two revisions. It links to one that has it. */
export const NodeChange = ({ change, was, changed, oldSignature, item, before, after }) => html`
  <${Split}>
    <${ItemLink} item=${item} at=${change === "removed" ? before : after} />
    <span class="row"><span class="quiet small">${changed.join(", ")}</span><${Badge} state=${change} /></span>
  <//>
  ${was && html`<p class="quiet small">was ${was}</p>`}
  ${oldSignature && html`<pre class="diff"><del>${oldSignature}</del><ins>${item.signature}</ins></pre>`}`;
