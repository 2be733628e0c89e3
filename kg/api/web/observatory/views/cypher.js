// The Cypher console. A query is part of the address, and can only read.
import { refresh } from "../core/live.js";
import { useQuery } from "../core/query.js";
import { amended, go, link } from "../core/route.js";
import { counted } from "../core/words.js";
import { Diagram } from "../diagram/diagram.js";
import { addressOf, isEdge, isNode, nameOf, rowsGraph } from "../diagram/rows.js";
import { Answer, Card, Empty, List, Prose, submitting, Tabs } from "../parts/basics.js";
import { html, useMemo, useState } from "../vendor/libraries.js";

const SAVED = "{ queries { queries { name description parameters query } } }";
const RUN = `query($query: String, $values: JSON) {
  cypher(query: $query, parameters: $values, limit: 1000) { columns rows truncated warnings }
}`;
const EXAMPLE = "MATCH (s:Symbol)<-[:CALLS]-(caller)\nRETURN s, count(caller) AS callers\nORDER BY callers DESC LIMIT 20";

/** The $names outside strings and comments. */
function parametersOf(query) {
  const tokens = query.matchAll(/'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\/\/.*|\/\*[^]*?\*\/|\$(\w+)/g);
  return [...new Set([...tokens].map((token) => token[1]).filter(Boolean))];
}

/** JSON if it is that, and otherwise text, as on the command line. */
function valueOf(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export default function Cypher({ parameters: { query, as, ...given } }) {
  const names = parametersOf(query ?? "");
  const isReady = Boolean(query) && names.every((name) => given[`$${name}`]);
  const values = Object.fromEntries(names.map((name) => [name, valueOf(given[`$${name}`])]));
  const result = useQuery(RUN, { query, values }, { skip: !isReady });
  const saved = ({ queries }) => html`
    <${List} page=${queries.queries}>
      ${(each) => html`
        <a class="entry" href=${link("cypher", { query: each.query })} aria-current=${each.query === query}>
          <strong>${each.name}</strong><span class="quiet small"><${Prose} text=${each.description} /></span>
        </a>`}
    <//>`;
  return html`
    <div class="with-index">
      <${Card} title="Saved queries"><${Answer} of=${useQuery(SAVED)}>${saved}<//><//>
      <div class="stack">
        <${Editor} key=${JSON.stringify([query, given])} query=${query ?? EXAMPLE} given=${given} />
        ${isReady
          ? html`<${Answer} of=${result} what="Running">${({ cypher }) => html`<${Result} ...${cypher} as=${as} />`}<//>`
          : html`
            <${Empty} title=${query ? "This query needs values" : "Ask the graph anything"}>
              ${query ? "Fill in its parameters, and run it." : "Run the query above, or choose a saved one. Return nodes and edges to see a graph."}
            <//>`}
      </div>
    </div>`;
}

function Editor({ query, given }) {
  const [text, setText] = useState(query);
  const onKey = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.requestSubmit();
  const run = (form) => (link("cypher", form) === amended({ as: "" }) ? refresh() : go(link("cypher", form)));
  return html`
    <form class="card" onSubmit=${submitting(run)} onKeyDown=${onKey}>
      <h1 class="unseen">Cypher</h1>
      <textarea
        name="query" aria-label="Cypher query" spellcheck=${false} required value=${text}
        rows=${Math.min(Math.max(text.split("\n").length, 4), 16)} onInput=${(event) => setText(event.target.value)}
      />
      <div class="row">
        <button class="primary">Run</button><span class="quiet small"><kbd>Ctrl</kbd> <kbd>Enter</kbd></span>
        ${parametersOf(text).map((name) => html`
          <label class="row" key=${name}><code>$${name}</code><input name="$${name}" defaultValue=${given[`$${name}`]} required /></label>`)}
      </div>
    </form>`;
}

function Result({ columns, rows, truncated, warnings, as }) {
  const graph = useMemo(() => rowsGraph(rows), [rows]);
  const isGraph = graph.nodes.length > 0 && (as ? as === "graph" : graph.edges.length > 0);
  const tabs = [["Table", amended({ as: "table" }), !isGraph], ["Graph", amended({ as: "graph" }), isGraph]];
  const tools = html`
    <span class="quiet">${truncated ? "The first " : ""}${counted(rows.length, "row")}${truncated && ". Use SKIP for more"}</span>
    ${graph.nodes.length > 0 && html`<${Tabs} label="Form" choices=${tabs} />`}`;
  const table = html`
    <div class="table" tabindex="0">
      <table>
        <thead><tr>${columns.map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
        <tbody>${rows.map((row) => html`<tr>${row.map((value) => html`<td>${cell(value)}</td>`)}</tr>`)}</tbody>
      </table>
    </div>`;
  return html`
    ${warnings.map((text) => html`<p class="notice"><${Prose} text=${text} /></p>`)}
    <${Card} title="Result" tools=${tools} flush>
      ${isGraph ? html`<${Diagram} name="Result" ...${graph} legend=${graph.note} />` : table}
    <//>`;
}

function cell(value) {
  if (isNode(value)) return html`<a href=${addressOf(value)} title=${JSON.stringify(value.properties, null, 1)}>${nameOf(value)}</a>`;
  if (isEdge(value)) return html`<code title=${JSON.stringify(value.properties, null, 1)}>${value.label}</code>`;
  if (Array.isArray(value)) return ["[", value.map((each, index) => [index ? ", " : "", cell(each)]), "]"];
  if (value === null) return html`<span class="quiet">null</span>`;
  if (typeof value !== "object") return String(value);
  return ["{", Object.entries(value).map(([key, each], index) => [index ? ", " : "", `${key}: `, cell(each)]), "}"];
}
