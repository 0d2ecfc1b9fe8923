// Light or dark. The browser keeps the choice, and not the address, since it is the reader's own.
import { byId } from "./dom.js";

const THEME_KEY = "ktrace-theme";

/**
 * A sandboxed frame, as CI systems use to show artifacts, has no storage. The choice then lasts until a reload.
 * @type {(use: (storage: Storage) => void) => void}
 */
function withStorage(use) {
  try {
    use(localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

/** @param {() => void} redraw */
export function offerThemes(redraw) {
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const settings = document.documentElement.dataset;
  withStorage((storage) => {
    const chosen = storage.getItem(THEME_KEY);
    if (chosen) settings.theme = chosen;
  });
  dark.addEventListener("change", redraw);
  byId("theme").addEventListener("click", () => {
    const theme = (settings.theme ?? (dark.matches ? "dark" : "light")) === "dark" ? "light" : "dark";
    settings.theme = theme;
    withStorage((storage) => storage.setItem(THEME_KEY, theme));
    redraw();
  });
}
