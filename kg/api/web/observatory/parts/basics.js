// The pieces that all views are made of.
import { amended, link, pageOf } from "../core/route.js";
import { number, spaced, splitRef, toneOf } from "../core/words.js";
import { html } from "../vendor/libraries.js";

export const Badge = ({ state, children }) =>
  state && html`<span class="badge ${toneOf(state)}">${children ?? spaced(state)}</span>`;

/** A message of the server's, whose `commands` are set as code. */
export const Prose = ({ text }) =>
  text.split("`").map((piece, index) => (index % 2 ? html`<code>${piece}</code>` : piece));

export const Heading = ({ title, note, children }) => html`
  <header class="heading">
    <div><h1>${title}</h1>${note && html`<p class="quiet">${note}</p>`}</div>
    <div class="row">${children}</div>
  </header>`;

export const Card = ({ title, count, tools, flush, children }) => html`
  <section class="card ${flush ? "flush" : ""}" aria-label=${title}>
    <header>
      <h2>${title}${count > 0 && html` <span class="count">${number(count)}</span>`}</h2>
      <div class="row">${tools}</div>
    </header>
    ${children}
  </section>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty"><strong>${title}</strong><p>${children}</p></div>`;

export const Loading = ({ what = "Loading" }) => html`<p class="loading" role="status">${what}…</p>`;

export const Failure = ({ error, optionLink }) => html`
  <div class="failure" role="alert">
    <p><${Prose} text=${error.message} /></p>
    <ul>
      ${error.options?.map(
        (option) => html`<li>${optionLink ? html`<a href=${optionLink(option)}>${option}</a>` : option}</li>`,
      )}
    </ul>
  </div>`;

/** A query's loading and error states, or else what `children` makes of its data. */
export function Answer({ of: { data, error }, what, optionLink, children }) {
  if (error) return html`<${Failure} error=${error} optionLink=${optionLink} />`;
  return data ? children(data) : html`<${Loading} what=${what} />`;
}

/** A page of an answer. It says what was left out, and `more` fetches it or names the command that does. */
export function List({ page, none, more, children }) {
  const items = page.items ?? page;
  const left = (page.total ?? items.length) - items.length;
  if (!items.length) return html`<p class="quiet none"><${Prose} text=${none ?? "None."} /></p>`;
  const rest =
    typeof more === "function"
      ? html`<button onClick=${more}>Show more of the other ${number(left)}</button>`
      : html`<${Prose} text=${`${number(left)} more${more ? `: \`${more}\`` : ""}`} />`;
  return html`
    <ul class="list">${items.map((item) => html`<li key=${item.id}>${children(item)}</li>`)}</ul>
    ${left > 0 && html`<p class="quiet none">${rest}</p>`}`;
}

/** A titled list within a card. It is left out when empty, unless there is something to say of that. */
export function Group({ title, ...list }) {
  const total = list.page.total ?? list.page.length;
  if (!total && !list.none) return null;
  return html`
    <section class="group" aria-label=${title}>
      <h3>${title}${total > 0 && html` <span class="count">${number(total)}</span>`}</h3>
      <${List} ...${list} />
    </section>`;
}

export const Split = ({ children }) => html`<div class="split">${children}</div>`;

/** A long name wraps after a dot, a slash or an underscore, and not in the middle of a word. */
export const wrapping = (name) => name.split(/(?<=[^./_][./_])(?!_)/).map((piece) => [piece, html`<wbr />`]);

/** A link to a symbol or file, by its name, with its file beside it. */
export function CodeLink({ to, line, at, bare }) {
  const [path, name] = splitRef(to);
  const place = html` <span class="quiet small">${wrapping(path)}${line ? `:${line}` : ""}</span>`;
  return html`<span><a class="code" href=${link("symbol", { ref: to, line, at })}>${wrapping(name)}</a>${!bare && place}</span>`;
}

export const PathLink = ({ path, line, at }) =>
  html`<a class="code" href=${link("symbol", { ref: path, line, at })}>${path}${line ? `:${line}` : ""}</a>`;

/** An `Item` of an answer, of any kind. */
export const ItemLink = ({ item, line, at }) =>
  item.ref.includes("::") || item.kind === "file"
    ? html`<${CodeLink} to=${item.ref} line=${line} at=${at} />`
    : html`<a href=${pageOf(item.kind, item.ref, at)}>${item.name}</a>`;

/** Says that a view shows another revision than the present. */
export const Past = ({ at }) =>
  at && html`<${Badge} state="changed">at ${at.slice(0, 12)}<//><a href=${amended({ at: "" })}>As it is now</a>`;

/** Links of which one is the present choice. */
export const Tabs = ({ label, choices }) => html`
  <nav class="tabs" aria-label=${label}>
    ${choices.map(([name, href, isChosen]) => html`<a href=${href} aria-current=${isChosen}>${name}</a>`)}
  </nav>`;

/** For onSubmit: calls `handle` with the form's fields. */
export const submitting = (handle) => (event) => {
  event.preventDefault();
  handle(Object.fromEntries(new FormData(event.currentTarget)));
};
