// Which token the page holds, and what the server offers. The server decides: this only tells what to show.
import { ask, send } from "./api.js";
import { store } from "./store.js";
import { currentToken } from "./token.js";

const FIELDS = "{ __schema { queryType { fields { name } } mutationType { fields { name } } } }";
const known = store({ offers: () => undefined });

/** `{isOperator, hasCheckout, offers(field)}`. All give undefined until the server has said. */
export const useIdentity = known.use;

export async function learnIdentity() {
  const token = currentToken();
  try {
    const [who, { __schema }] = await Promise.all([send("/whoami").then((response) => response.json()), ask(FIELDS)]);
    if (token !== currentToken()) return; // a late answer about the token before
    const names = new Set(Object.values(__schema).flatMap((root) => root?.fields.map((field) => field.name) ?? []));
    // Change sets, like requests and plans, are kept only beside a checkout.
    known.set({ isOperator: who.operator === true, hasCheckout: names.has("changes"), offers: (field) => names.has(field) });
  } catch {
    // The view shows the cause, and this is asked again when the connection is back.
  }
}
