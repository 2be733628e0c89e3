// Every dependency at once: a row uses a column. In layer order, so one below the diagonal closes a cycle.
import { compact } from "../core/words.js";
import { html } from "../vendor/libraries.js";

export function Matrix({ nodes, edges, chosen, chosenEdge }) {
  const from = Map.groupBy(edges, (edge) => edge.source);
  const heaviest = Math.max(2, ...edges.map((edge) => edge.weight));

  function cell(row, column) {
    const edge = from.get(row.id)?.find((each) => each.target === column.id);
    if (!edge) return html`<td class=${row === column ? "self" : ""} />`;
    const depth = `${Math.round(8 + (42 * Math.log(edge.weight)) / Math.log(heaviest))}%`;
    return html`
      <td class=${edge.tone === "plain" ? "info" : edge.tone} style=${{ "--depth": depth }}>
        <a href=${edge.href} title=${edge.label} aria-label=${edge.label} aria-current=${edge === chosenEdge}>
          ${compact(edge.imports + edge.calls)}
        </a>
      </td>`;
  }

  return html`
    <div class="diagram">
      <div class="frame">
        <table class="matrix" aria-label="Dependency matrix" style=${{ "--rows": nodes.length }}>
          <thead><tr><td />${nodes.map((node) => html`<th scope="col"><span>${node.title}</span></th>`)}</tr></thead>
          <tbody>
            ${nodes.map((row) => html`
              <tr>
                <th scope="row"><a href=${row.href} aria-current=${row.id === chosen}>${row.title}</a></th>
                ${nodes.map((column) => cell(row, column))}
              </tr>`)}
          </tbody>
        </table>
      </div>
      <footer class="legend">
        A row uses a column, by this many imports and calls. One below the diagonal points against the layers.
      </footer>
    </div>`;
}
