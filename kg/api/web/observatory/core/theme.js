// Light or dark: the system's, until the user chooses.
import { store } from "./store.js";

const KEY = "kg.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const theme = store();

function apply() {
  theme.set(localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light"));
  document.documentElement.dataset.theme = theme.get();
}

export const useTheme = theme.use;

export function toggleTheme() {
  localStorage.setItem(KEY, theme.get() === "dark" ? "light" : "dark");
  apply();
}

system.addEventListener("change", apply);
apply();
