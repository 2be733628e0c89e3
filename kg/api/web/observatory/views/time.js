// The revisions, and what differs between any two.
import { useQuery } from "../core/query.js";
import { link } from "../core/route.js";
import { number, revisionName, usesText, when } from "../core/words.js";
import { ARCHITECTURE, componentGraph, omissions } from "../diagram/components.js";
import { Diagram, Key } from "../diagram/diagram.js";
import { Answer, Badge, Card, Empty, Group, Heading, List, Split } from "../parts/basics.js";
import { NODE_CHANGES, NodeChange } from "../parts/node-change.js";
import { html, useMemo, useState } from "../vendor/libraries.js";

const TIMELINE = `query($limit: Int) {
  commits(limit: $limit) { commits { nextOffset items { readable commit { id time author subject } } } }
  history(limit: 50) { revision { id origin } revisions { items { id origin time totals { symbols } } } }
}`;
const DIFFERENCE = `query($from: String, $to: String, $limit: Int) {
  architecture(base: $from, at: $to, limit: 5000) { ${ARCHITECTURE} }
  diff(base: $from, at: $to, limit: $limit) {
    base { id origin commit } revision { id origin commit } symbolCounts { change count } unread
    symbols { ${NODE_CHANGES} } files { ${NODE_CHANGES} } others { ${NODE_CHANGES} }
  }
}`;
const NOW = "worktree";

export default function Time({ parameters }) {
  const [limit, setLimit] = useState(30);
  const page = ({ commits: { commits }, history }) => {
    const stops = stopsOf(commits.items, history);
    const to = parameters.to ?? NOW;
    const earlier = stops.slice(stops.findIndex((stop) => stop.id === to) + 1).filter((stop) => stop.readable);
    const from = parameters.from ?? (earlier.find((stop) => stop.isCommit) ?? earlier[0])?.id ?? "empty";
    const pick = (stop, name, changes, isChosen) =>
      html`<a href=${link("time", { from, to, ...changes })} aria-current=${isChosen} aria-label="${name} ${stop.title}">${name}</a>`;
    return html`
      <div class="with-index">
        <${Card} title="Revisions">
          <ol class="timeline">
            ${stops.map((stop) => html`
              <li key=${stop.id} class="${stop.isCommit ? "commit" : ""} ${[from, to].includes(stop.id) ? "chosen" : ""}">
                <div><p class="subject" title=${stop.author}>${stop.title}</p><p class="quiet small">${stop.note}</p></div>
                ${stop.readable
                  ? html`<span class="tabs">
                      ${pick(stop, "From", { from: stop.id }, stop.id === from)}${pick(stop, "To", { to: stop.id }, stop.id === to)}
                    </span>`
                  : html`<span class="badge plain" title="kg push --at ${stop.id} sends it">not pushed</span>`}
              </li>`)}
          </ol>
          ${commits.nextOffset && html`<button onClick=${() => setLimit(limit * 3)}>Show earlier commits</button>`}
        <//>
        <${Difference} key=${[from, to].join()} from=${from} to=${to} />
      </div>`;
  };
  return html`<${Answer} of=${useQuery(TIMELINE, { limit }, { keep: true })}>${page}<//>`;
}

/** Now, and then commits in git's order, with the kept states of the work tree among them by time. */
function stopsOf(commits, { revision, revisions }) {
  const stops = commits.map(({ readable, commit: { id, time, author, subject } }) => (
    { id, time, readable, isCommit: true, title: subject, note: `${id.slice(0, 8)} · ${when(time)}`, author }
  ));
  for (const { id, origin, time, totals } of revisions.items) {
    if (origin !== "worktree" || id === revision.id) continue;
    const at = stops.findIndex((stop) => new Date(stop.time) < new Date(time));
    const note = `${number(totals.symbols)} symbols · ${when(time)}`;
    stops.splice(at < 0 ? stops.length : at, 0, { id, time, readable: true, title: `Work tree ${id.slice(0, 9)}`, note });
  }
  return [{ id: NOW, readable: true, title: "Now", note: revision.id.slice(0, 9) }, ...stops];
}

function Difference({ from, to }) {
  const [limit, setLimit] = useState(40);
  const result = useQuery(DIFFERENCE, { from, to, limit }, { keep: true });
  const more = () => setLimit(limit * 5);
  const page = ({ architecture, diff }) => {
    const sides = { before: diff.base.id, after: to === NOW ? undefined : diff.revision.id };
    const change = (each) => html`<${NodeChange} ...${each} ...${sides} />`;
    return html`
      <${Heading} title="Time" note="From ${revisionName(diff.base)} to ${revisionName(diff.revision)}">
        ${diff.symbolCounts.map(({ change, count }) => html`<${Badge} state=${change}>${number(count)} ${change}<//>`)}
        <a href=${link("change", { base: `${from}..${to}` })}>Impact and risk</a>
      <//>
      <${Shift} architecture=${architecture} ...${sides} />
      <div class="columns">
        <${Card} title="Symbols" count=${diff.symbols.total}>
          <${List} page=${diff.symbols} more=${more} none="No symbol differs. Pick an earlier From.">${change}<//>
        <//>
        <${Card} title="Around them">
          <${Group} title="Dependencies" page=${architecture.dependencies.items.filter((edge) => edge.change)} none="None differs.">
            ${(edge) => html`
              <${Split}>
                <span>${edge.source} → ${edge.target} <span class="quiet small">${edge.state}, ${usesText(edge)}</span></span>
                <${Badge} state=${edge.change} />
              <//>`}
          <//>
          <${Group} title="Design, routes and packages" page=${diff.others} more=${more}>${change}<//>
          <${Group} title="Files" page=${diff.files} more=${more}>${change}<//>
          <${Group} title="Not read in full" page=${diff.unread}>${(path) => html`<code>${path}</code>`}<//>
        <//>
      </div>`;
  };
  return html`<div class="stack"><${Answer} of=${result} what="Reading both revisions">${page}<//></div>`;
}

function Shift({ architecture, before, after }) {
  const graph = useMemo(() => componentGraph(architecture, { byChange: true }), [architecture]);
  const linked = (each, choice) => ({
    ...each,
    href: link("architecture", { ...choice, at: each.change === "removed" ? before : after }),
  });
  const nodes = graph.nodes.map((node) => linked(node, { component: node.id }));
  const edges = graph.edges.map((edge) => linked(edge, { from: edge.source, to: edge.target }));
  const legend = html`
    <${Key} tone="good">added<//><${Key} tone="bad" isDashed>removed<//><${Key} tone="info" isBox>changed<//>
    <span>${omissions(architecture, graph)}</span>`;
  return html`
    <${Card} title="Architecture" flush>
      ${nodes.length
        ? html`<${Diagram} name="Architecture change" nodes=${nodes} edges=${edges} legend=${legend} />`
        : html`<${Empty} title="Neither revision has source code">Pick others.<//>`}
    <//>`;
}
