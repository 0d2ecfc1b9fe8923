// Traced text reaches the document only through `element`, which makes text nodes of it.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | null>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null) made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (found === null) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string[]} texts */
export const paragraphs = (texts) => texts.map((text) => element("p", {}, text));

/**
 * Gives a box that holds a command its button.
 * @param {Element} box
 */
export function offerCopy(box) {
  const command = box.textContent ?? "";
  const button = element("button", { type: "button" }, "Copy");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(command);
    button.textContent = "Copied";
  });
  if (navigator.clipboard) box.append(button);
  return box;
}

/**
 * Browsers break lines after a hyphen, which would cut an option such as --sudo in two.
 * @param {Element} prose
 */
export function keepOptionsWhole(prose) {
  for (const node of [...prose.childNodes]) {
    if (!(node instanceof Text)) continue;
    const parts = node.data.split(/(?<!\S)(--?[\w-]{1,24})/);
    node.replaceWith(
      ...parts.map((part, at) => (at % 2 ? element("span", { class: "option" }, part) : part)),
    );
  }
}
