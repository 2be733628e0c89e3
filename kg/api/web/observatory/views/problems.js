// What language servers, linters, tests, drift and reviews find wrong, in one list.
import { useQuery } from "../core/query.js";
import { amended } from "../core/route.js";
import { number } from "../core/words.js";
import { Answer, Card, Heading, List, Prose, Split, Tabs } from "../parts/basics.js";
import { Figure } from "../parts/figure.js";
import { Problem, PROBLEMS } from "../parts/problem.js";
import { html, useState } from "../vendor/libraries.js";

const LIST = `query($state: String, $producer: String, $limit: Int) {
  problems(state: $state, producer: $producer, limit: $limit) {
    notes counts { errors warnings notes stale } producers { source producer open } problems { ${PROBLEMS} }
  }
}`;
const STATES = ["open", "stale", "dismissed", "suppressed"];

export default function Problems({ parameters: { state = "open", producer } }) {
  const [limit, setLimit] = useState(100);
  const result = useQuery(LIST, { state, producer, limit }, { keep: true });
  const tabs = STATES.map((each) => [each, amended({ state: each }), each === state]);
  const page = ({ problems: { notes, counts, producers, problems } }) => html`
    <div class="figures">
      <${Figure} title="Errors" value=${counts.errors} tone=${counts.errors ? "bad" : "plain"} />
      <${Figure} title="Warnings" value=${counts.warnings} tone=${counts.warnings ? "warn" : "plain"} />
      <${Figure} title="Notes" value=${counts.notes} />
      <${Figure} title="Stale" value=${counts.stale} />
    </div>
    <div class="with-aside">
      <${Card} title="List" count=${problems.total} tools=${html`<${Tabs} label="State" choices=${tabs} />`}>
        <${List} page=${problems} more=${() => setLimit(limit * 5)} none="No problem is ${state}.">
          ${(problem) => html`<${Problem} ...${problem} />`}
        <//>
      <//>
      <${Card} title="Producers" tools=${producer && html`<a href=${amended({ producer: "" })}>Show all</a>`}>
        <${List} page=${producers} none="None has an open problem.">
          ${(each) => html`
            <${Split}>
              <span><a href=${amended({ producer: each.producer })}>${each.producer}</a> <span class="quiet small">${each.source}</span></span>
              <span class="quiet amount">${number(each.open)}</span>
            <//>`}
        <//>
        ${notes.map((text) => html`<p class="quiet"><${Prose} text=${text} /></p>`)}
      <//>
    </div>`;
  return html`<div class="stack"><${Heading} title="Problems" /><${Answer} of=${result}>${page}<//></div>`;
}
