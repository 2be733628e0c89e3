import { html } from "../vendor/libraries.js";
import { Badge, PathLink } from "./basics.js";

export const PROBLEMS = "total items { id source producer severity rule message path line current state note client }";

export function Problem({ source, producer, severity, rule, message, path, line, current, state, note, client, at }) {
  const origin = [rule, source === producer ? source : `${producer} (${source})`, client && `claimed by ${client}`, note];
  return html`
    <p class="written ${current ? "" : "quiet"}"><${Badge} state=${current ? severity : "stale"}>${current ? severity : `stale ${severity}`}<//> ${message}</p>
    <p class="row quiet small">
      ${path && html`<${PathLink} path=${path} line=${line} at=${at} />`}<span>${origin.filter(Boolean).join(" · ")}</span>
      ${state !== "open" && html`<${Badge} state=${state} />`}
    </p>`;
}
