import { useIsOperator } from "../core/identity.js";
import { useMutation } from "../core/query.js";
import { html } from "../vendor/libraries.js";
import { Failure } from "./basics.js";

/** Buttons for what only the operator may decide. A choice is [label, mutation, variables]; the first of several leads. */
export function Decision({ choices }) {
  const { run, isBusy, error } = useMutation();
  const isOperator = useIsOperator();
  return html`
    <div class="row">
      ${choices.map(([label, mutation, variables], index) => html`
        <button
          key=${label} class=${!index && choices.length > 1 ? "primary" : ""} disabled=${isBusy || !isOperator}
          onClick=${() => run(mutation, variables)}
        >${label}</button>`)}
    </div>
    ${error && html`<${Failure} error=${error} />`}`;
}
