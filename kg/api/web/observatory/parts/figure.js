import { number, toneOf } from "../core/words.js";
import { html } from "../vendor/libraries.js";

/** One headline number. `shares` are [state, count] pairs, drawn as a bar. */
export function Figure({ title, value, unit, tone = "plain", shares = [], href, children }) {
  const parts = shares.filter(([, count]) => count);
  return html`
    <section class="card figure ${tone}" aria-label=${title}>
      <h2>${href ? html`<a href=${href}>${title}</a>` : title}</h2>
      <p class="value"><strong>${typeof value === "number" ? number(value) : value}</strong> ${unit}</p>
      <div class="bar" aria-hidden="true">
        ${parts.map(([state, count]) => html`<span class=${toneOf(state)} style=${{ flexGrow: count }} />`)}
      </div>
      <p class="quiet small">${children}</p>
    </section>`;
}

export const sharesText = (shares) =>
  shares.filter(([, count]) => count).map(([state, count]) => `${number(count)} ${state}`).join(" · ");
