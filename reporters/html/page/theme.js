import { byId } from "page/dom.js";

/**
 * Follows the system until the button is pressed.
 * @param {() => void} onChange
 */
export function handleTheme(onChange) {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const use = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    onChange();
  };
  system.addEventListener("change", () => use(system.matches));
  byId("theme").addEventListener("click", () => use(root.dataset.theme !== "dark"));
  use(system.matches);
}
