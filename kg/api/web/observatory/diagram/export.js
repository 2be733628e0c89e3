// Saves a diagram as an SVG file that needs neither this page nor its style sheets.

const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "opacity"];
const TYPE = ["font-size", "font-weight"];

export function saveSvg(svg, name) {
  const copy = svg.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  svg.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(element);
    for (const property of element.tagName === "text" ? [...PAINT, ...TYPE] : PAINT) {
      copies[index].setAttribute(property, style.getPropertyValue(property));
    }
    // The file may be opened where the font is missing, and a wider one must not leave its box.
    if (element.tagName === "text") {
      copies[index].setAttribute("textLength", element.getComputedTextLength().toFixed(1));
      copies[index].setAttribute("lengthAdjust", "spacingAndGlyphs");
    }
    for (const attribute of ["href", "class", "tabindex"]) copies[index].removeAttribute(attribute);
  });
  const { width, height } = svg.viewBox.baseVal;
  copy.setAttribute("font-family", "Inter, Helvetica, Arial, sans-serif");
  copy.setAttribute("width", width);
  copy.setAttribute("height", height);
  // A name may hold control characters, which XML may not.
  const text = new XMLSerializer().serializeToString(copy).replaceAll(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.svg` }).click();
  URL.revokeObjectURL(href);
}
