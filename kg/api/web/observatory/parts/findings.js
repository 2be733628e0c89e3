// Drift and the reasons for a risk, as several views list them.
import { link } from "../core/route.js";
import { html } from "../vendor/libraries.js";
import { Badge, PathLink, Prose } from "./basics.js";

export const FINDINGS = "total items { id kind blocking subject target message nextStep sites { path line } }";

export function Finding({ finding: { kind, blocking, subject, target, message, nextStep, sites } }) {
  const edge = kind.endsWith("-dependency") && link("architecture", { from: subject, to: target });
  return html`
    <p>
      <${Badge} state=${blocking ? "blocking" : "advisory"} />${" "}
      ${edge ? html`<a href=${edge}>${message}</a>` : html`<${Prose} text=${message} />`}
    </p>
    ${sites[0]?.path && html`<p class="small"><${PathLink} ...${sites[0]} /></p>`}
    <p class="quiet small"><${Prose} text=${nextStep} /></p>`;
}

export const REASONS = "total items { level message subjects }";

export const Reason = ({ level, message, subjects }) => html`
  <p><${Badge} state=${level} /> <${Prose} text=${message} />${subjects.length > 0 && ":"}</p>
  <p class="quiet small">${subjects.join(", ")}</p>`;
