import { useLayoutEffect, useState } from "../vendor/libraries.js";

/** A value outside the tree of components. One that calls `use` is drawn again when it changes. */
export function store(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener({});
    },
    use() {
      const [, redraw] = useState();
      const seen = value;
      useLayoutEffect(() => {
        listeners.add(redraw);
        if (value !== seen) redraw({});
        return () => listeners.delete(redraw);
      }, []);
      return value;
    },
  };
}
