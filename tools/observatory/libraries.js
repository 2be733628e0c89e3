// What every view needs.
import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
export { render } from "preact";
export { useEffect, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
export { graphlib, layout } from "@dagrejs/dagre";
export { createClient } from "graphql-sse";
