// The token arrives in the address's fragment, leaves it at once, and is kept for this tab only.
import { store } from "./store.js";

const KEY = "kg.token";
const state = store({ token: sessionStorage.getItem(KEY) });

export const useToken = state.use;
export const currentToken = () => state.get().token;

export function keepToken(token) {
  if (!/^[ -~]+$/.test(token)) return refuseToken(); // no header could carry it
  sessionStorage.setItem(KEY, token);
  state.set({ token });
}

export function refuseToken() {
  sessionStorage.removeItem(KEY);
  state.set({ token: null, wasRefused: true });
}

export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  history.replaceState(null, "", location.pathname);
  keepToken(given);
}
