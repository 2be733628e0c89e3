// What is around every view: navigation, the state of the connection, and the keys.
import { learnIdentity, useIdentity } from "./core/identity.js";
import { followChanges, useLive } from "./core/live.js";
import { go, link, useRoute } from "./core/route.js";
import { toggleTheme, useTheme } from "./core/theme.js";
import { revisionName } from "./core/words.js";
import { Empty, Failure, Loading } from "./parts/basics.js";
import { html, useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";
import Architecture from "./views/architecture.js";
import { Palette } from "./views/palette.js";
import { WaitingCount } from "./views/waiting.js";

// In the order of their keys, from 1. Each is the default export of views/NAME.js.
const TABS = ["architecture", "requirements", "change", "problems", "time", "cypher", "access"];
const loaded = new Map([["architecture", Architecture]]);
const titled = (name) => name[0].toUpperCase() + name.slice(1);

/** The design's name for the project, or else its folder's. */
function nameOf({ repositories, revision }) {
  const name = repositories.nodes[0]?.name;
  return name && name !== "repository" ? name : revision.root.split("/").at(-1);
}

export function Shell() {
  const { view, parameters } = useRoute();
  const { graph, connected, version } = useLive();
  const [isSearching, setSearching] = useState(false);
  const main = useRef();
  const repository = graph && nameOf(graph);
  const other = useTheme() === "dark" ? "light" : "dark";

  useLayoutEffect(followChanges, []);
  useEffect(() => void (version && learnIdentity()), [connected, !version]);
  useEffect(() => void (document.title = `${titled(view)} · ${repository ?? "Observatory"}`), [view, repository]);
  useEffect(() => main.current.scrollTo(0, 0), [view, parameters.ref]);
  useKeys(() => setSearching(true));

  return html`
    <button class="skip" onClick=${() => main.current.focus()}>Skip to the view</button>
    <header class="top">
      <a class="brand" href=${link("architecture")}>
        <img src="/observatory/icon.svg" alt="" width="24" height="24" /><strong>${repository ?? "Observatory"}</strong>
      </a>
      <nav aria-label="Views">
        ${TABS.map((name, index) => html`
          <a href=${link(name)} aria-current=${name === view && "page"} aria-keyshortcuts=${index + 1} title="Key ${index + 1}">
            ${titled(name)}${name === "access" && html`<${WaitingCount} />`}
          </a>`)}
      </nav>
      <button class="search" onClick=${() => setSearching(true)}>Search <kbd>/</kbd></button>
      <${Connection} />
      <button aria-label="Use the ${other} theme" title="Key T" onClick=${toggleTheme}>◐</button>
    </header>
    <main ref=${main} tabindex="-1"><${View} key=${view} name=${view} parameters=${parameters} /></main>
    ${isSearching && html`<${Palette} close=${() => setSearching(false)} />`}`;
}

function View({ name, parameters }) {
  const [failure, setFailure] = useState();
  const [, redraw] = useState();
  const [crash, recover] = useErrorBoundary(reportError);
  const { version } = useLive();
  const exists = TABS.includes(name) || name === "symbol";
  useEffect(() => void (crash && recover()), [parameters, version]);
  useEffect(() => {
    if (!exists || loaded.has(name)) return;
    import(`./views/${name}.js`).then(
      (module) => redraw(loaded.set(name, module.default).size),
      () => setFailure(new Error("This view did not load. Check that `kg serve` is running, and reload.")),
    );
  }, []);
  if (!exists) return html`<${Empty} title="There is no such view">Choose one above.<//>`;
  if (failure ?? crash) return html`<${Failure} error=${failure ?? crash} />`;
  return loaded.has(name) ? html`<${loaded.get(name)} parameters=${parameters} />` : html`<${Loading} />`;
}

function Connection() {
  const { graph, connected, version } = useLive();
  const { isOperator } = useIdentity();
  const [tone, text] = connected ? ["good", "Live"] : version ? ["bad", "Offline, retrying"] : ["plain", "Indexing"];
  const details = [graph && revisionName(graph.revision), isOperator && "operator"].filter(Boolean);
  return html`
    <p class="connection ${tone}"><span role="status">${text}</span><span class="quiet">${details.join(" · ")}</span></p>`;
}

function useKeys(search) {
  useLayoutEffect(() => {
    function onKey(event) {
      const isTyping = event.target.closest?.("input, textarea, select, dialog");
      const isPlain = !(isTyping || event.ctrlKey || event.metaKey || event.altKey);
      if ((isPlain && event.key === "/") || ((event.ctrlKey || event.metaKey) && event.key === "k")) search();
      else if (isPlain && TABS[event.key - 1]) go(link(TABS[event.key - 1]));
      else if (isPlain && event.key.toLowerCase() === "t") toggleTheme();
      else if (isPlain && event.key === "Escape") document.querySelector("a.close")?.click();
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
