import { useEffect, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { ask } from "./api.js";
import { refresh, useLive } from "./live.js";

/** For records outside the graph, such as requests and plans, of which no event tells. */
export const POLL = { every: 2500 };

/**
 * `{data, error}` of a query, kept up to date. Both are undefined until the first answer.
 * `every` also asks again after so many milliseconds.
 * With `keep`, the last answer stays while one with other variables is on its way.
 */
export function useQuery(query, variables = {}, { every, keep, skip } = {}) {
  const { version } = useLive();
  const key = JSON.stringify([query, variables]);
  const [result, setResult] = useState({});
  const askAgain = useRef();

  useLayoutEffect(() => {
    if (skip) return;
    const controller = new AbortController();
    let isBusy, isOutdated, timer, shown;
    // One request at a time: a burst of edits must neither queue up at the server nor starve the view.
    async function run() {
      isOutdated = isBusy;
      if (isBusy) return;
      isBusy = true;
      clearTimeout(timer);
      const outcome = await ask(query, variables, controller.signal).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      isBusy = false;
      if (controller.signal.aborted) return;
      const text = JSON.stringify(outcome.data ?? outcome.error.message);
      if (text !== shown) setResult({ key, ...outcome });
      shown = text;
      if (isOutdated) run();
      else if (every && !document.hidden) timer = setTimeout(run, every);
    }
    askAgain.current = run;
    return () => {
      askAgain.current = null;
      clearTimeout(timer);
      controller.abort();
    };
  }, [key, skip]);

  useEffect(() => void (version && askAgain.current?.()), [key, skip, version]);
  return result.key === key ? result : keep && !skip ? { ...result, isOutdated: true } : {};
}

/** `run(variables)` sends a mutation, and then everything is asked again. */
export function useMutation() {
  const [state, setState] = useState({});
  async function run(mutation, variables) {
    setState({ isBusy: true });
    setState(await ask(mutation, variables).then((data) => ({ data }), (error) => ({ error })));
    refresh();
  }
  return { ...state, run };
}
