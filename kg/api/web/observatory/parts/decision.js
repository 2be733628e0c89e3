import { useIdentity } from "../core/identity.js";
import { useMutation } from "../core/query.js";
import { html, useState } from "../vendor/libraries.js";
import { Failure } from "./basics.js";

/** Buttons for what only the operator may decide. A choice is [label, mutation, variables]; the first of several leads. */
export function Decision({ choices, withNote, isMinor }) {
  const { run, isBusy, error } = useMutation();
  const { isOperator } = useIdentity();
  const [note, setNote] = useState("");
  return html`
    <div class="row">
      ${choices.map(([label, mutation, variables], index) => html`
        <button
          key=${label} class=${!index && choices.length > 1 && !isMinor ? "primary" : ""} disabled=${isBusy || !isOperator}
          onClick=${() => run(mutation, withNote ? { ...variables, note } : variables)}
        >${label}</button>`)}
      ${withNote && isOperator && html`
        <input aria-label="Note" placeholder="A note, if you like" onInput=${(event) => setNote(event.target.value)} />`}
    </div>
    ${error && html`<${Failure} error=${error} />`}`;
}
