// Requests to the server, with the token.
import { currentToken, refuseToken } from "./token.js";

class ApiError extends Error {
  constructor(message, { code, options = [] } = {}) {
    super(message);
    Object.assign(this, { code, options });
  }
}

export async function send(path, options = {}) {
  const token = currentToken();
  const headers = { ...options.headers, authorization: `Bearer ${token}` };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new ApiError("The server does not answer. Check that `kg serve` is running.", { code: "offline" });
  });
  if (response.status === 401 && token === currentToken()) refuseToken();
  return response;
}

/** The data of a GraphQL query or mutation. It throws the first error. */
export async function ask(query, variables = {}, signal = undefined) {
  const response = await send("/graphql", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ query, variables }),
    signal,
  });
  const unreadable = { errors: [{ message: `The server answered ${response.status}. Its log says why.` }] };
  const { data, errors } = await response.json().catch(() => unreadable);
  if (errors?.length) throw new ApiError(errors[0].message, errors[0].extensions);
  return data;
}
