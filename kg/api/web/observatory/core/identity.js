// Which token the page holds. The server decides what it may do: this only tells what to offer.
import { send } from "./api.js";
import { store } from "./store.js";

const isOperator = store(undefined);
export const useIsOperator = isOperator.use;

export async function learnIdentity() {
  const answer = await send("/whoami").then((response) => response.json()).catch(() => null);
  if (answer) isOperator.set(answer.operator === true);
}
