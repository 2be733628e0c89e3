// GraphiQL on this server's /graphql. The token comes from the address's fragment, or from the form.
import { GraphiQL } from "graphiql";
import { createClient } from "graphql-sse";
import { useMemo, useState } from "react";
import { createRoot } from "react-dom/client";
import "graphiql/style.css";
import "./main.css";

const KEY = "kg.token";
const EXAMPLE = `# Ctrl-Enter runs this, and Ctrl-Space completes a name.
{
  graph {
    totals { files symbols }
    symbols(first: 5) {
      nodes {
        ref
        callers { edges { provider precision lines node { ref } } }
      }
    }
  }
}
`;

function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given) {
    sessionStorage.setItem(KEY, given);
    history.replaceState(null, "", location.pathname);
  }
  return sessionStorage.getItem(KEY);
}

function fetcherFor(token, onRefused) {
  const fetchFn = async (url, options) => {
    const response = await fetch(url, options);
    if (response.status === 401) onRefused();
    return response;
  };
  return (request, { headers } = {}) =>
    createClient({
      url: "/graphql",
      headers: { ...headers, authorization: `Bearer ${token}` },
      fetchFn,
      retryAttempts: 0,
    }).iterate(request);
}

function TokenForm({ wasRefused, onToken }) {
  const submit = (event) => {
    event.preventDefault();
    onToken(event.target.token.value.trim());
  };
  return (
    <form className="token" onSubmit={submit}>
      {wasRefused && <p role="alert">The server refused that token.</p>}
      <label htmlFor="token">The token that <code>kg serve</code> printed</label>
      <input id="token" type="password" autoComplete="off" pattern="[ -~]+" required autoFocus />
      <button>Open GraphiQL</button>
    </form>
  );
}

function Page() {
  const [{ token, wasRefused }, setState] = useState(() => ({ token: takeToken() }));
  const fetcher = useMemo(
    () =>
      fetcherFor(token, () => {
        sessionStorage.removeItem(KEY);
        setState({ wasRefused: true });
      }),
    [token],
  );
  const keep = (given) => {
    sessionStorage.setItem(KEY, given);
    setState({ token: given });
  };
  if (!token) return <TokenForm wasRefused={wasRefused} onToken={keep} />;
  return <GraphiQL fetcher={fetcher} defaultQuery={EXAMPLE} />;
}

// Opening #token=... in a tab that shows this page loads nothing by itself.
addEventListener("hashchange", () => location.hash.includes("token=") && location.reload());
createRoot(document.getElementById("page")).render(<Page />);
