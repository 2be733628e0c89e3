// The Observatory: a client of this server's /graphql.
import { useToken } from "./core/token.js";
import { Shell } from "./shell.js";
import { html, render } from "./vendor/libraries.js";
import { SignIn } from "./views/sign-in.js";

function Page() {
  const { token, wasRefused } = useToken();
  return token ? html`<${Shell} key=${token} />` : html`<${SignIn} wasRefused=${wasRefused} />`;
}

await document.fonts.load("600 13px Inter").catch(() => {}); // a diagram measures its labels in it
render(html`<${Page} />`, document.getElementById("page"));
