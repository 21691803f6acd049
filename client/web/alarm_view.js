// One alarm: what happened, and to which channels.
import {factsOf, figuresOf, storyOf} from './alarm_facts.js';
import {marksOf} from './alarm_list.js';
import {Charts} from './charts.js';
import {byId, element, field, update} from './dom.js';
import {link} from './route.js';
import {MOST_OVERLAID, seriesChart, togetherChart} from './series.js';
import {counted} from './text.js';

/** @import {Clock} from './text.js' */
/**
 * @typedef {object} Shown
 * @property {Api.Overview} overview
 * @property {Api.AlarmLine} line
 * @property {Api.Alarm} alarm
 * @property {Api.AlarmRows | undefined} rows
 * @property {Clock} clock
 */

const DRAWN_AT_FIRST = 4;
const PAGE = 500;

const charts = new Charts(byId('alarm-zoom'));
let shownKey = '';
let listed = PAGE;
/** @type {Set<string> | undefined} Until its user picks, the clearest are drawn. */
let picked;

/** @param {Api.Alarm} alarm */
function drawnOf(alarm) {
  return picked ?? new Set(alarm.channels.slice(0, DRAWN_AT_FIRST).map(({name}) => name));
}

/** @param {Shown} shown */
function drawChannels({overview: {status}, alarm, rows, clock}) {
  const drawn = drawnOf(alarm);
  const version = JSON.stringify([shownKey, rows?.rows.at(-1), alarm.closed_row, [...drawn]]);
  if (!charts.begin(version, rows?.rows.map(Number) ?? [], rows?.times ?? [])) return;
  for (const id of ['together', 'channels']) byId(id).replaceChildren();
  const all = new Map(rows?.series.map(series => [series.name, series]));
  const stretch = {
    onset: alarm.onset_row, opened: alarm.opened_row, end: alarm.closed_row ?? status.rows};
  const together = alarm.channels.slice(0, MOST_OVERLAID).flatMap(({name, score}) => {
    const series = all.get(name);
    return series && series.spread > 0 ? [{series, sign: Number(score) < 0 ? -1 : 1}] : [];
  });
  if (alarm.correlation !== undefined && together.length > 1) {
    charts.add(byId('together'), clock, togetherChart(together, stretch));
  }
  for (const channel of alarm.channels.filter(({name}) => drawn.has(name))) {
    const series = all.get(channel.name);
    if (series) {
      charts.add(byId('channels'), clock, seriesChart(
        series, [{...stretch, onset: channel.onset_row}], storyOf(alarm, channel, clock)));
    } else {
      byId('channels').append(element('p', {}, 'The rows of this alarm are not kept for ',
        element('a', {href: link({stream: status.name, channel: channel.name})}, channel.name),
        ', but its latest are.'));
    }
  }
}

/** @param {Shown} shown */
function listChannels({overview: {status}, alarm, clock}) {
  const wanted = field('find-named').value.toLowerCase();
  const matches = alarm.channels.filter(({name}) => name.toLowerCase().includes(wanted));
  const drawn = drawnOf(alarm);
  update('named', matches.slice(0, listed).map(channel => element('tr', {},
    element('td', {}, element('input', {
      'type': 'checkbox', 'aria-label': `Draw ${channel.name}`, 'value': channel.name,
      'data-key': channel.name, ...drawn.has(channel.name) ? {checked: ''} : {}})),
    element('th', {scope: 'row', class: 'name'},
      element('a', {href: link({stream: status.name, channel: channel.name})}, channel.name)),
    ...[...figuresOf(channel), clock.moment(channel.onset_time, channel.onset_row)].map(
      text => element('td', {}, text)))));
  byId('named-count').textContent = `${counted(matches.length, 'channel')}, clearest first` +
    (alarm.unlisted_channels > 0 ? `; ${alarm.unlisted_channels} more are no longer kept` : '');
  byId('more-named').hidden = matches.length <= listed;
}

/** @param {Shown} shown */
export function showAlarm(shown) {
  const {overview, line, alarm, clock} = shown;
  const key = `${overview.status.id}/${alarm.id}`;
  if (key !== shownKey) {
    [shownKey, picked, listed] = [key, undefined, PAGE];
    field('find-named').value = '';
    charts.zoomTo(undefined);
  }
  update('headline', [`Alarm ${alarm.id}: ${line.headline} `, ...marksOf(line, overview)]);
  update('alarm-facts', factsOf(alarm, line, clock));
  drawChannels(shown);
  listChannels(shown);
  field('find-named').oninput = () => listChannels(shown);
  byId('more-named').onclick = () => {
    listed += PAGE;
    listChannels(shown);
  };
  byId('named').onchange = ({target}) => {
    const box = /** @type {HTMLInputElement} */ (target);
    picked = drawnOf(alarm);
    picked[box.checked ? 'add' : 'delete'](box.value);
    showAlarm(shown);
  };
}
