// The address holds the whole view, by names, so that Back, a reload and a link from a colleague all restore it.
//
//   view                                   the table
//   package, run, trigger, recipe, dir,    what is chosen; see scope.js
//   compile, tool
//   sort.VIEW, search.VIEW, rows.VIEW      the state of each table; a "-" before the key sorts falling
//   from, to                               the timeline's zoom, in seconds
//   map, size, within                      the picture of the cost
//   at                                     the section to scroll to
import { element } from "./dom.js";

/** @type {Place} Changes that are not yet in the address, since browsers limit how often that may change. */
let unsaved = {};
let saving = 0;
let followedLink = false;

/** @type {WeakMap<Element, Place>} */
const changesOfLink = new WeakMap();

/** @returns {Place} */
export const here = () => ({
  ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  ...unsaved,
});

/** @param {Place} changes */
function addressOf(changes) {
  const words = new URLSearchParams();
  for (const [key, value] of Object.entries({ ...here(), ...changes })) {
    if (value !== undefined) words.set(key, value);
  }
  return `#${words}`;
}

function save() {
  clearTimeout(saving);
  if (Object.keys(unsaved).length > 0) history.replaceState(history.state, "", addressOf({}));
  unsaved = {};
}

/**
 * For a change that its maker has already drawn, and that Back should not undo.
 * @param {Place} changes
 */
export function remember(changes) {
  Object.assign(unsaved, changes);
  clearTimeout(saving);
  saving = setTimeout(save, 60);
}

/** @param {Place} changes */
export function go(changes) {
  save();
  history.replaceState({ scrollY }, "");
  followedLink = true;
  if (addressOf(changes) === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = addressOf(changes);
}

/**
 * @template {Element} Anchor
 * @param {Anchor} anchor
 * @param {Place} changes
 */
export function leadTo(anchor, changes) {
  anchor.setAttribute("href", addressOf(changes));
  changesOfLink.set(anchor, changes);
  return anchor;
}

/** @type {(changes: Place, ...children: (Node | string)[]) => HTMLElement} */
export const link = (changes, ...children) => leadTo(element("a", {}, ...children), changes);

/**
 * Calls `show` whenever the place changes. Its argument is false after Back or Forward.
 * @param {(byLink: boolean) => Promise<void>} show
 */
export function watchAddress(show) {
  // The address may have changed since a link was drawn.
  const refresh = (/** @type {Event} */ event) => {
    const anchor = event.target instanceof Element ? event.target.closest("a") : null;
    const changes = anchor && changesOfLink.get(anchor);
    if (changes) leadTo(anchor, changes);
    return changes;
  };
  addEventListener("pointerdown", refresh);
  addEventListener("click", (event) => {
    const changes = refresh(event);
    if (!changes || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  });
  addEventListener("hashchange", async () => {
    const byLink = followedLink;
    unsaved = {};
    followedLink = false;
    await show(byLink);
    // The browser restores the scrolling before the place is drawn, when the page has another height.
    if (!byLink && history.state) scrollTo(0, history.state.scrollY);
    history.replaceState(null, "");
    document.body.dataset.shown = String(Number(document.body.dataset.shown ?? 0) + 1);
  });
}
