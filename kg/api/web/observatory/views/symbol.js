// A symbol, a file or any other node: its source, and who uses it and how surely.
import { useQuery } from "../core/query.js";
import { link, pageOf } from "../core/route.js";
import { quoted, spaced } from "../core/words.js";
import { Answer, Badge, Card, CodeLink, Empty, Group, Heading, ItemLink, Past, PathLink, Prose, Split } from "../parts/basics.js";
import { Source } from "../parts/source.js";
import { html, useState } from "../vendor/libraries.js";

const OTHERS = "totalCount edges { type node { ref label name } }";
const NODE = `query($ref: String!, $at: String) {
  graph(at: $at) { node(ref: $ref) {
    ref label name path line
    ... on CodeNode { source component { ref name } }
    ... on FileNode { language symbols(first: 300) { totalCount nodes { ref kind } } }
    ... on SymbolNode {
      qualifiedName kind startLine doc file { language } symbols: members(first: 300) { totalCount nodes { ref kind } }
    }
    ... on DocumentNode { body: text }
    ... on ConstraintNode { body: statement }
    ... on AcceptanceNode { body: statement }
    ... on DecisionNode { body: decision }
    ... on FactNode { body: meaning }
    ... on EvidenceNode { body: summary }
  } }
}`;
const LINKS = "total items { symbol { ref name kind } edge provider precision lines via }";
const CALLS = `query($ref: String!, $at: String, $limit: Int) {
  callers(symbol: $ref, at: $at, limit: $limit) {
    notes callers { ${LINKS} } possible { ${LINKS} } references { ${LINKS} }
    unresolved { total items { caller path lines } }
  }
  callees(symbol: $ref, at: $at, limit: $limit) { callees { ${LINKS} } possible { ${LINKS} } }
}`;
const EDGES = `query($ref: String!, $at: String) {
  graph(at: $at) { node(ref: $ref) { outgoing(first: 100) { ${OTHERS} } incoming(first: 100) { ${OTHERS} } } }
}`;

export default function SymbolPage({ parameters: { ref, at, line } }) {
  const result = useQuery(NODE, { ref, at }, { skip: !ref });
  if (!ref) return html`<${Empty} title="No symbol is named">Press <kbd>/</kbd> to search for one.<//>`;
  // A suggestion may end in its kind, line and signature.
  const suggested = (option) => link("symbol", { ref: option.replace(/ \(\w+(, line \d+)?\)( {2}.*)?$/s, ""), at });
  const page = ({ graph: { node } }) => {
    const isCode = node.label === "Symbol" || node.label === "File";
    const note = html`
      ${node.kind ?? node.label.toLowerCase()}
      ${node.path && html` · <${PathLink} path=${node.path} line=${node.line} at=${at} />`}
      ${node.component && html` · in <a href=${pageOf("component", node.component.ref, at)}>${node.component.name}</a>`}`;
    return html`
      <${Heading} title=${node.qualifiedName ?? node.name} note=${note}>
        <${Past} at=${at} />
      <//>
      <div class="with-aside">
        <${Text} node=${node} isCode=${isCode} marked=${Number(line)} />
        <div class="stack">
          <${isCode ? Calls : Edges} key=${node.ref} node=${node.ref} at=${at} />
          ${node.symbols?.totalCount > 0 && html`
            <${Card} title="Outline">
              <${Group} title="Defines" page=${{ items: node.symbols.nodes, total: node.symbols.totalCount }}
                more="kg outline ${quoted(node.path)}${at ? ` --at ${quoted(at)}` : ""}">
                ${(each) => html`<${Split}><${CodeLink} to=${each.ref} at=${at} bare /><span class="quiet small">${each.kind}</span><//>`}
              <//>
            <//>`}
        </div>
      </div>`;
  };
  return html`<div class="stack"><${Answer} of=${result} optionLink=${suggested}>${page}<//></div>`;
}

function Text({ node, isCode, marked }) {
  if (typeof node.source === "string") {
    const language = (node.file ?? node).language ?? (/\.ya?ml$/.test(node.path) && "yaml");
    return html`
      <${Card} title="Source" flush>
        <${Source} text=${node.source} language=${language} firstLine=${node.startLine ?? node.line ?? 1} marked=${marked} />
      <//>`;
  }
  if (!isCode) return html`<${Card} title="Text"><p class="written">${node.body ?? node.name}</p><//>`;
  return html`
    <${Card} title="Source">
      <${Empty} title="Its text is not stored">
        A binary or very large file has none, and a team's store has it only after <code>kg push --source</code>.
      <//>
      <p class="written">${node.doc}</p>
    <//>`;
}

function Calls({ node, at }) {
  const [limit, setLimit] = useState(25);
  const more = () => setLimit(limit * 5);
  const related = (isUser) => ({ symbol, edge, provider, precision, lines, via }) => html`
    <${Split}>
      <span>
        <${ItemLink} item=${symbol} line=${isUser && lines[0]} at=${at} />
        ${(via || !edge.includes("CALL")) && html` <span class="quiet small">${via ? `through ${via}` : spaced(edge.toLowerCase())}</span>`}
      </span>
      <span title="by ${provider}"><${Badge} state=${precision} /></span>
    <//>`;
  const lists = ({ callers, callees }) => html`
    <${Group} title="Callers" page=${callers.callers} more=${more} none="No call of it is established.">${related(true)}<//>
    <${Group} title="Possible callers" page=${callers.possible} more=${more}>${related(true)}<//>
    <${Group} title="Unresolved calls with this name" page=${callers.unresolved} more=${more}>
      ${({ caller, lines }) => html`<${CodeLink} to=${caller} line=${lines[0]} at=${at} />`}
    <//>
    <${Group} title="Other uses" page=${callers.references} more=${more}>${related(true)}<//>
    <${Group} title="Notes" page=${callers.notes}>${(text) => html`<${Prose} text=${text} />`}<//>
    <${Group} title="Calls" page=${callees.callees} more=${more}>${related(false)}<//>
    <${Group} title="May call" page=${callees.possible} more=${more}>${related(false)}<//>`;
  return html`
    <${Card} title="Relations"><${Answer} of=${useQuery(CALLS, { ref: node, at, limit }, { keep: true })}>${lists}<//><//>`;
}

function Edges({ node, at }) {
  const group = (title, { totalCount, edges }) => html`
    <${Group} title=${title} page=${{ items: edges, total: totalCount }} none="None.">
      ${({ type, node: { ref, label, name } }) => html`
        <${Split}><a href=${pageOf(label, ref, at)}>${name}</a><span class="quiet small">${spaced(type.toLowerCase())}</span><//>`}
    <//>`;
  const lists = ({ graph: { node } }) => [group("From it", node.outgoing), group("To it", node.incoming)];
  return html`<${Card} title="Relations"><${Answer} of=${useQuery(EDGES, { ref: node, at })}>${lists}<//><//>`;
}
