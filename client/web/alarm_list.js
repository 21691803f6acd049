// Every alarm of a stream, sorted and filtered.
import {byId, current, element, field, pill, update} from './dom.js';
import {link} from './route.js';
import {counted} from './text.js';

/** @import {Clock} from './text.js' */

const PAGE = 100;
let listed = PAGE;

/**
 * @param {Api.AlarmLine} alarm
 * @param {Api.StreamStatus} status
 */
function durationOf(alarm, status) {
  return Number(alarm.closed_row ?? status.rows) - Number(alarm.onset_row);
}

/**
 * Open ones first and the rarest of those first, or else the latest.
 * @param {Api.AlarmLine} alarm
 */
function urgency(alarm) {
  return alarm.closed_row ? Number(alarm.id) : 1e12 + alarm.rarity;
}

/**
 * @param {Api.AlarmLine[]} alarms
 * @param {Api.StreamStatus} status
 */
export function inOrder(alarms, status) {
  /** @type {Record<string, (alarm: Api.AlarmLine) => number>} */
  const measures = {
    latest: urgency, rarity: alarm => alarm.rarity, duration: alarm => durationOf(alarm, status),
    width: alarm => alarm.channels};
  const measure = measures[field('sort').value];
  return alarms
    .filter(alarm => ['rarity', 'duration', 'width'].every(
      name => measures[name](alarm) >= Number(field(`least-${name}`).value)))
    .sort((one, other) => measure(other) - measure(one));
}

/**
 * @param {Api.AlarmLine} alarm
 * @param {Api.Overview} overview
 */
export function marksOf(alarm, {verdicts}) {
  const verdict = verdicts[alarm.id]?.replace('KIND_', '').toLowerCase();
  return [!alarm.closed_row && 'open', alarm.acknowledged && 'acknowledged', verdict]
    .flatMap(mark => mark ? [pill(mark)] : []);
}

/**
 * @param {Api.AlarmLine[]} alarms In order.
 * @param {Api.Overview} overview
 * @param {{alarm?: string, channel?: string}} choice
 * @param {Clock} clock
 */
export function showAlarmList(alarms, overview, choice, clock) {
  const {status} = overview;
  const all = Number(status.alarms);
  byId('alarm-count').textContent = choice.channel ? `${alarms.length} with ${choice.channel}` :
    alarms.length < all ? `${alarms.length} of ${all}` : String(all || 'none');
  update('alarms', alarms.slice(0, listed).map(alarm => element('a', {
    'href': link({stream: status.name, ...choice, alarm: alarm.id}), 'data-key': alarm.id,
    ...current(alarm.id === choice.alarm)},
  element('b', {}, `${alarm.id}. ${alarm.headline} `), ...marksOf(alarm, overview),
  element('div', {class: 'name'}, alarm.names.join(', ')),
  element('small', {}, [clock.moment(alarm.opened_time, alarm.opened_row),
    ...alarm.rarity > 0 ? [`rarity ${alarm.rarity.toFixed(1)}`] : [],
    counted(durationOf(alarm, status), 'row')].join(' · ')))));
  byId('more-alarms').hidden = alarms.length <= listed;
  byId('more-alarms').onclick = () => {
    listed += PAGE;
    showAlarmList(alarms, overview, choice, clock);
  };
}
