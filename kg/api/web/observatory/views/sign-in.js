import { keepToken } from "../core/token.js";
import { submitting } from "../parts/basics.js";
import { html } from "../vendor/libraries.js";

export const SignIn = ({ wasRefused }) => html`
  <form class="card sign-in" onSubmit=${submitting(({ token }) => keepToken(token.trim()))}>
    <img src="/observatory/icon.svg" alt="" width="40" height="40" />
    <h1>Observatory</h1>
    <p class="quiet">Open the link that <code>kg serve</code> printed, or paste one of its tokens.</p>
    ${wasRefused && html`<p class="failure" role="alert">The server refused that token. A restart makes new ones.</p>`}
    <input name="token" type="password" aria-label="Token" autocomplete="off" required ref=${(input) => input?.focus()} />
    <button class="primary">Open</button>
  </form>`;
