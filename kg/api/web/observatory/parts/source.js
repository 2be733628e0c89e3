// Source text with line numbers. The highlighter gives a tree, so the text never passes through HTML.
import { html, useEffect, useMemo, useRef, useState } from "../vendor/libraries.js";

const GRAMMARS = { tsx: "typescript", html: "xml" };
const MAX_HIGHLIGHTED = 200_000; // characters

const drawn = (node) =>
  node.type === "text"
    ? node.value
    : html`<span class=${node.properties?.className.join(" ")}>${node.children.map(drawn)}</span>`;

export function Source({ text, language, firstLine, marked }) {
  const [highlighter, setHighlighter] = useState();
  useEffect(() => void import("../vendor/grammars.js").then((got) => setHighlighter(got.highlighter), () => {}), []);
  const code = useMemo(() => {
    const grammar = GRAMMARS[language] ?? language;
    const isKnown = grammar && highlighter?.registered(grammar) && text.length < MAX_HIGHLIGHTED;
    return isKnown ? drawn(highlighter.highlight(grammar, text)) : text;
  }, [text, language, highlighter]);
  const mark = useRef();
  useEffect(() => void mark.current?.scrollIntoView({ block: "center" }), [marked, firstLine]);
  const numbers = text.replace(/\n$/, "").split("\n").map((_, index) => firstLine + index);
  return html`
    <div class="source" tabindex="0" role="group" aria-label="Source text">
      <pre class="numbers" aria-hidden="true">${numbers.join("\n")}</pre>
      <pre><code>${code}</code></pre>
      ${numbers.includes(marked) && html`<mark ref=${mark} style=${{ "--row": marked - firstLine }} />`}
    </div>`;
}
