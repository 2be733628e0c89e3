import { when } from "../core/words.js";
import { html } from "../vendor/libraries.js";
import { Badge, Split } from "./basics.js";

export const EVIDENCE = "total items { id kind subject producer basis result current time revision summary }";

/** A result counts only at its own revision, and a claimed pass never does: neither is shown as a pass. */
export function Evidence({ evidence: { kind, subject, producer, basis, result, current, time, ...rest } }) {
  const state = !current ? "stale" : basis === "claim" && result === "pass" ? "claimed" : result;
  const words = `${current ? "" : "stale: was "}${basis === "claim" ? "claimed " : ""}${result}`;
  return html`
    <div class=${current ? "" : "outdated"}>
      <${Split}><span>${kind} <code>${subject}</code></span><${Badge} state=${state}>${words}<//><//>
      <p class="quiet small">${[rest.summary, producer, when(time), `at ${rest.revision}`].filter(Boolean).join(" · ")}</p>
    </div>`;
}
