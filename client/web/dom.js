// Elements and wording. Users' text only ever becomes text nodes.
/* exported byId, element, shape, pill, counted, number, rarityText, clock, chosen, link, current */
'use strict';

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {(time: number) => string} TimeText */
/**
 * What page.html has under each id.
 * @typedef {{
 *   [id: string]: HTMLElement,
 *   filter: HTMLInputElement,
 *   heat: HTMLCanvasElement,
 *   note: HTMLInputElement,
 *   'silence-for': HTMLSelectElement,
 *   token: HTMLInputElement,
 * }} Elements
 */

/**
 * @template {string} Id
 * @param {Id} id
 */
function byId(id) {
  return /** @type {Elements[Id]} */ (document.getElementById(id));
}

/**
 * @template {Element} Kind
 * @param {Kind} node
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
  node.append(...children);
  return node;
}

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} state */
function pill(state) {
  const words = state.replace('STATE_', '').replace('_', ' ').toLowerCase();
  return element('span', {class: `pill ${words}`}, words);
}

/**
 * @param {number | Api.Int64} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${Number(count).toLocaleString('en')} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

/**
 * With enough digits to show how far it is from `other`.
 * @param {Api.Double} value
 * @param {Api.Double} other
 */
function number(value, other = 0) {
  const shared = Math.log10(Math.abs(Number(value) / (Number(value) - Number(other))));
  const digits = Number.isFinite(shared) ? Math.min(Math.max(Math.floor(shared) + 3, 4), 17) : 4;
  return String(Number(Number(value).toPrecision(digits)));
}

/**
 * "5.2 (once in 160,000 rows)", as on the command line.
 * @param {number} rarity
 */
function rarityText(rarity) {
  const rows = Math.round(10 ** rarity);
  const rounded = rows.toLocaleString('en', {
    maximumSignificantDigits: 2, notation: rows < 1e6 ? 'standard' : 'compact',
    compactDisplay: 'long'});
  const frequency = rarity > 12 ? 'less than once in a trillion rows' :
    rows < 2 ? 'ordinary' : `once in ${rounded} rows`;
  return `${rarity.toFixed(1)} (${frequency})`;
}

/**
 * Gives a function from milliseconds since 1970 to text.
 * @param {string} timeZone
 * @returns {TimeText}
 */
function clock(timeZone) {
  // Times this close to zero count from the start of a recording.
  const longestRecording = 30 * 86400e3;
  // Swedish happens to write dates as ISO 8601 does.
  const format = new Intl.DateTimeFormat('sv', {timeZone, dateStyle: 'short', timeStyle: 'medium'});
  return time => time >= 0 && time < longestRecording ?
    `${number(time / 1000)} s` : format.format(time);
}

/**
 * The stream and the alarm are in the address, so that a link can lead to them.
 * @returns {{stream?: string, alarm?: string}}
 */
function chosen() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {Record<string, string>} choice */
function link(choice) {
  return `#${new URLSearchParams(choice)}`;
}

/**
 * @param {boolean} isCurrent
 * @returns {Attributes}
 */
function current(isCurrent) {
  return isCurrent ? {'aria-current': 'true'} : {};
}
