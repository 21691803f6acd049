// Elements and wording. Users' text only ever becomes text nodes.
/* exported byId, element, shape, pill, counted, number, clock, chosen, link, current */
'use strict';

function byId(id) {
  return document.getElementById(id);
}

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

function element(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function pill(state) {
  const words = state.replace('STATE_', '').replace('_', ' ').toLowerCase();
  return element('span', {class: `pill ${words}`}, words);
}

function counted(count, noun) {
  return `${Number(count).toLocaleString('en')} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

function number(value) {
  return String(Number(Number(value).toPrecision(4)));
}

// Gives a function from milliseconds since 1970 to text.
function clock(timeZone) {
  // Times this close to zero count from the start of a recording.
  const longestRecording = 30 * 86400e3;
  // Swedish happens to write dates as ISO 8601 does.
  const format = new Intl.DateTimeFormat('sv', {timeZone, dateStyle: 'short', timeStyle: 'medium'});
  return time => time >= 0 && time < longestRecording ?
    `${number(time / 1000)} s` : format.format(time);
}

// The stream and the alarm are in the address, so that a link can lead to them.
function chosen() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function link(choice) {
  return `#${new URLSearchParams(choice)}`;
}

function current(isCurrent) {
  return isCurrent ? {'aria-current': 'true'} : {};
}
