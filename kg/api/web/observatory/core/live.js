// Follows the graph. Each change raises `version`, and every query on the page is then asked again.
import { createClient } from "../vendor/libraries.js";
import { send } from "./api.js";
import { store } from "./store.js";

const SUBSCRIPTION = `subscription { revisions {
  buildId revision { id origin commit root } repositories { nodes { name } }
} }`;
const RETRY_MS = 2000;

const live = store({ version: 0, connected: false, graph: null });
export const useLive = live.use;

function raise(changes) {
  live.set({ ...live.get(), ...changes, version: live.get().version + 1 });
}

/** For what changes without the graph, such as an approval. */
export const refresh = () => raise({});

/** Returns the function that stops it. */
export function followChanges() {
  const client = createClient({ url: "/graphql", fetchFn: send, retryAttempts: 0 });
  let unsubscribe, retry;

  function stop() {
    clearTimeout(retry);
    const end = unsubscribe;
    unsubscribe = null;
    end?.();
  }

  function lost() {
    if (!unsubscribe) return;
    // With no event yet, the views still ask, and so show their data or the cause.
    live.set({ ...live.get(), connected: false, version: live.get().version || 1 });
    retry = setTimeout(start, RETRY_MS);
  }

  function start() {
    stop();
    // A browser opens six connections to a server, so a hidden tab gives its own up.
    if (document.hidden) return;
    const next = ({ data }) => raise({ connected: true, graph: data?.revisions ?? live.get().graph });
    const end = client.subscribe(
      { query: SUBSCRIPTION },
      { next, error: () => unsubscribe === end && lost(), complete: () => unsubscribe === end && lost() },
    );
    unsubscribe = end;
  }

  start();
  document.addEventListener("visibilitychange", start);
  return () => {
    document.removeEventListener("visibilitychange", start);
    stop();
  };
}
