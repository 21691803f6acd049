// What is chosen. It is kept in the address, so that a link can lead to it.

/** @typedef {{stream?: string, alarm?: string, channel?: string}} Choice */

function fromAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @type {Choice} */
let choice = fromAddress();
/** @type {() => void} */
let changed = () => {};

export function chosen() {
  return choice;
}

/** @param {Choice} next */
export function link(next) {
  return `#${new URLSearchParams(next)}`;
}

/**
 * @param {Choice} next
 * @param {'pushState' | 'replaceState'} how
 */
function keep(next, how) {
  choice = next;
  // A report inside a notebook has no address of its own.
  if (location.protocol !== 'about:') history[how](null, '', link(next));
}

/**
 * Records what is already shown.
 * @param {Choice} next
 */
export function pin(next) {
  keep(next, 'replaceState');
}

/** @param {Choice} next */
export function go(next) {
  keep(next, 'pushState');
  changed();
}

/** @param {() => void} listener */
export function onChoice(listener) {
  changed = listener;
  window.onhashchange = () => {
    choice = fromAddress();
    changed();
  };
  document.addEventListener('click', event => {
    const target = event.target instanceof Element && event.target.closest('a[href^="#"]');
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(Object.fromEntries(new URLSearchParams(target.getAttribute('href')?.slice(1))));
  });
}
