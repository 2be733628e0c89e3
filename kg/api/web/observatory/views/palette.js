// Finds symbols, files and design items as the user types.
import { useQuery } from "../core/query.js";
import { go, pageOf } from "../core/route.js";
import { Answer } from "../parts/basics.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const FIND = `query($text: String!) {
  find(text: $text, limit: 30) { results { total items { ref name kind path line } } suggestions }
}`;
const PAUSE_MS = 80;

export function Palette({ close }) {
  const dialog = useRef();
  const [typed, setTyped] = useState("");
  const [text, setText] = useState("");
  const [index, setIndex] = useState(0);
  const [isEntered, setEntered] = useState(false);
  const result = useQuery(FIND, { text }, { skip: !text, keep: true });
  const items = result.data?.find.results.items ?? [];
  const isCurrent = typed.trim() === text && !result.isOutdated;

  useLayoutEffect(() => dialog.current.showModal(), []);
  useEffect(() => {
    const timer = setTimeout(() => setText(typed.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => void dialog.current.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" }), [index]);
  // Enter waits for the results of what was typed, and does not open those of an earlier letter.
  useEffect(() => void (isEntered && isCurrent && items[index] && open(items[index])));

  function open(item) {
    go(pageOf(item.kind, item.ref));
    dialog.current.close();
  }

  function type(value) {
    setTyped(value);
    setIndex(0);
    setEntered(false);
  }

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && items.length) setIndex((index + step + items.length) % items.length);
    else if (event.key === "Enter" && !event.isComposing) setEntered(true);
    else return;
    event.preventDefault();
  }

  const found = ({ find: { results, suggestions } }) => html`
    <ul id="found" role="listbox" aria-label="Results">
      ${items.map((item, at) => html`
        <li id="found-${at}" role="option" aria-selected=${at === index} onClick=${() => open(item)}>
          <span class="badge plain">${item.kind}</span><strong>${item.name}</strong><span class="quiet small">${item.path}</span>
        </li>`)}
    </ul>
    ${results.total > items.length && html`<p class="quiet none">Type more to narrow ${results.total} results.</p>`}
    ${!items.length && html`
      <p class="quiet none row">
        Nothing has this name.${suggestions.map((name) => html`<button onClick=${() => type(name)}>${name}</button>`)}
      </p>`}`;

  return html`
    <dialog
      class="palette" ref=${dialog} aria-label="Search" onClose=${close}
      onClick=${(event) => event.target === dialog.current && dialog.current.close()}
    >
      <input
        role="combobox" aria-label="Name" aria-controls="found" aria-expanded=${items.length > 0}
        aria-activedescendant="found-${index}" placeholder="A symbol, file, component or requirement"
        spellcheck=${false} maxlength="200" value=${typed} onInput=${(event) => type(event.target.value)} onKeyDown=${onKey}
      />
      ${text && html`<${Answer} of=${result} what="Searching">${found}<//>`}
      <footer class="quiet small"><kbd>↑</kbd> <kbd>↓</kbd> choose · <kbd>Enter</kbd> open · <kbd>Esc</kbd> close</footer>
    </dialog>`;
}
