// Elements. Users' text only ever becomes text nodes.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Node | string | false | undefined} Child */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
  node.append(...children.filter(child => child !== false && child !== undefined));
  return node;
}

/** @type {WeakMap<Element, Node>} What each was last given, before its user opened or typed. */
const given = new WeakMap();

/**
 * Leaves alone what has not changed, and gives the focus back to the element with the same
 * `data-key`.
 * @param {string} id
 * @param {Child[]} children
 */
export function update(id, children) {
  const parent = byId(id);
  const next = element('div', {}, ...children);
  if (given.get(parent)?.isEqualNode(next)) return;
  given.set(parent, next.cloneNode(true));
  const focused = parent.querySelector(':focus')?.getAttribute('data-key');
  parent.replaceChildren(...next.childNodes);
  for (const one of parent.querySelectorAll('[data-key]')) {
    if (one instanceof HTMLElement && one.dataset.key === focused) one.focus();
  }
}

/** @param {string} words */
export function pill(words) {
  return element('span', {class: `pill ${words}`}, words);
}

/**
 * A word that opens to say what it means.
 * @param {string} word
 * @param {string} meaning
 */
export function term(word, meaning) {
  return element('details', {class: 'term'}, element('summary', {'data-key': word}, word), meaning);
}

/**
 * @param {boolean} isCurrent
 * @returns {Attributes}
 */
export function current(isCurrent) {
  return isCurrent ? {'aria-current': 'true'} : {};
}
