// Boxes and arrows in SVG. Each is a link, so the keyboard reaches it.
import { html, useLayoutEffect, useMemo, useRef, useState } from "../vendor/libraries.js";
import { saveSvg } from "./export.js";
import { arranged, BOX, LARGEST_SCALE, latePaths } from "./geometry.js";

const TONES = ["plain", "good", "bad", "warn", "info"];
const SCALE = { least: 0.6, most: LARGEST_SCALE, step: 1.25 }; // a larger diagram scrolls, so that it stays legible

/**
 * A node is {id, layer, title, note, tone, dot, share, href, label}.
 * An edge is {source, target, tone, weight, href, label, isDashed, isFaint, isHidden}.
 * A hidden edge is drawn only while one of its ends is chosen or pointed at.
 */
export function Diagram({ name, nodes, edges, chosen, chosenEdge, legend }) {
  const frame = useRef();
  const size = useSize(frame);
  const [zoom, setZoom] = useState(1);
  const [pointed, setPointed] = useState();
  const drawn = edges.filter((edge) => !edge.isHidden);
  const shape = JSON.stringify([
    nodes.map((node) => [node.id, node.layer, node.title, node.note, !node.dot]),
    drawn.map((edge) => [edge.source, edge.target, edge.isFaint]),
  ]);
  const plan = useMemo(() => size && arranged(nodes, drawn, size), [shape, size?.width, size?.height]);
  const fit = plan && Math.min((size.width - 2) / plan.width, (size.height - 2) / plan.height);
  const scale = zoom * Math.min(Math.max(fit, SCALE.least), SCALE.most);

  const centre = [pointed, chosen].find((id) => plan?.boxes.has(id));
  const isLit = (edge) => (centre ? edge.source === centre || edge.target === centre : edge === chosenEdge);
  const lit = edges.filter(isLit);
  const near = new Set([centre, ...lit.flatMap((edge) => [edge.source, edge.target])]);
  const extra = lit.filter((edge) => edge.isHidden);
  const paths = plan && [...plan.paths, ...latePaths(extra, plan)];
  const heaviest = Math.max(1, ...edges.map((edge) => edge.weight ?? 1));

  const picture = plan && html`
    <svg
      class=${centre || chosenEdge ? "focused" : ""} role="group" aria-label=${name}
      viewBox="0 0 ${plan.width} ${plan.height}" width=${plan.width * scale} height=${plan.height * scale}
    >
      <defs>${TONES.map((tone) => html`<${Arrowhead} tone=${tone} />`)}</defs>
      <rect class="paper" width="100%" height="100%" />
      ${plan.bands.map((band) => html`<rect class="band" rx="12" ...${band} />`)}
      <g>
        ${[...drawn, ...extra].map((edge, index) => html`
          <${Arrow}
            key=${JSON.stringify([edge.source, edge.target, edge.kind])}
            edge=${edge} path=${paths[index]} isLit=${isLit(edge)} isOutward=${edge.source === centre} heaviest=${heaviest}
          />`)}
      </g>
      ${nodes.map((node) => html`
        <${Box}
          key=${node.id} node=${node} box=${plan.boxes.get(node.id)} point=${setPointed}
          isLit=${near.has(node.id)} isChosen=${node.id === chosen}
        />`)}
    </svg>`;

  return html`
    <div class="diagram">
      <div class="frame" ref=${frame}>${picture}</div>
      <footer>
        <div class="legend">${legend}</div>
        <div class="row">
          <button aria-label="Zoom out" disabled=${scale < 0.2} onClick=${() => setZoom(zoom / SCALE.step)}>−</button>
          <button aria-label="Zoom in" disabled=${scale > 3} onClick=${() => setZoom(zoom * SCALE.step)}>+</button>
          <button onClick=${() => saveSvg(frame.current.firstChild, name.toLowerCase().replaceAll(" ", "-"))}>
            Export SVG
          </button>
        </div>
      </footer>
    </div>`;
}

export const Key = ({ tone, isDashed, isBox, children }) =>
  html`<span class="key ${tone} ${isDashed ? "dashed" : ""} ${isBox ? "boxed" : ""}">${children}</span>`;

const Arrowhead = ({ tone }) => html`
  <marker
    id="head-${tone}" class=${tone} viewBox="0 0 8 8" refX="7" refY="4" orient="auto"
    markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse"
  ><path d="M0 .5 8 4 0 7.5z" /></marker>`;

function Arrow({ edge, path, isLit, isOutward, heaviest }) {
  const isPlain = (edge.tone ?? "plain") === "plain";
  const tone = isPlain ? (isOutward && "info") || "plain" : edge.tone;
  const width = (isPlain ? 1 : 2) + 1.4 * Math.sqrt((edge.weight ?? 0) / heaviest);
  const classes = ["arrow", tone, edge.isDashed && "dashed", edge.isFaint && "faint", isLit && "lit"];
  // Tab passes by arrows: a component's panel lists them as links.
  return html`
    <a
      class=${classes.filter(Boolean).join(" ")} href=${edge.href} role=${edge.href ? undefined : "img"}
      aria-label=${edge.label} tabindex="-1"
    >
      <title>${edge.label}</title>
      <path class="reach" d=${path} />
      <path d=${path} stroke-width=${width} marker-end="url(#head-${tone})" />
    </a>`;
}

function Box({ node, box: { x, y, width, height, shownTitle, shownNote }, isLit, isChosen, point }) {
  const [enter, leave] = [() => point(node.id), () => point(undefined)];
  const label = node.label ?? node.title;
  const length = (width - 2 * BOX.padding) * node.share;
  return html`
    <a
      class="box ${node.tone ?? "plain"} ${isLit ? "lit" : ""}" href=${node.href} aria-label=${label}
      aria-current=${isChosen} onPointerEnter=${enter} onPointerLeave=${leave} onFocus=${enter} onBlur=${leave}
    >
      <title>${label}</title>
      <g transform="translate(${x - width / 2} ${y - height / 2})">
        <rect class="body" width=${width} height=${height} rx="8" />
        <text class="title" x=${BOX.padding} y="19">${shownTitle}</text>
        <text class="note" x=${BOX.padding} y="34">${shownNote}</text>
        ${length > 0 && html`<rect class="share" x=${BOX.padding} y="39.5" width=${Math.max(length, 2)} height="2" rx="1" />`}
        ${node.dot && html`<circle class="dot ${node.dot}" cx=${width - 13} cy="14.5" r="4" />`}
      </g>
    </a>`;
}

function useSize(element) {
  const [size, setSize] = useState();
  useLayoutEffect(() => {
    const measure = () => setSize({ width: element.current.offsetWidth, height: element.current.offsetHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}
