// Finds any channel of a stream, and draws its latest rows.
import {Charts} from './charts.js';
import {byId, element, field, update} from './dom.js';
import {link} from './route.js';
import {seriesChart} from './series.js';
import {counted} from './text.js';

/** @import {Clock} from './text.js' */

const MOST_FOUND = 20;
const charts = new Charts(byId('channel-zoom'));
let shownName = '';

/**
 * @param {string} stream
 * @param {string[]} names
 */
export function showFound(stream, names) {
  const wanted = field('find-channel').value.toLowerCase();
  const matches = wanted ? names.filter(name => name.toLowerCase().includes(wanted)) : [];
  const rest = matches.length - MOST_FOUND;
  update('found', [
    ...matches.sort((one, other) => one.length - other.length).slice(0, MOST_FOUND).map(
      channel => element('a', {href: link({stream, channel}), class: 'name'}, channel)),
    rest > 0 && element('small', {}, `and ${counted(rest, 'more channel')}`),
    wanted !== '' && matches.length === 0 && element('small', {}, 'No channel has that name.')]);
}

/**
 * @param {string} name
 * @param {Api.AlarmRows | undefined} rows
 * @param {Api.AlarmLine[]} alarms Those that name it.
 * @param {Api.StreamStatus} status
 * @param {Clock} clock
 */
export function showChannel(name, rows, alarms, status, clock) {
  byId('every-channel').setAttribute('href', link({stream: status.name}));
  const version = [status.id, name, status.rows, status.revision].join();
  if (!charts.begin(version, rows?.rows.map(Number) ?? [], rows?.times ?? [])) return;
  if (name !== shownName) charts.zoomTo(undefined);
  shownName = name;
  const series = rows?.series.find(one => one.name === name);
  byId('channel-chart').replaceChildren(series ? '' : `No rows of ${name} are kept.`);
  if (!series) return;
  const stretches = alarms.map(alarm =>
    ({onset: alarm.onset_row, opened: alarm.opened_row, end: alarm.closed_row ?? status.rows}));
  const story = `The latest ${counted(series.values.length, 'row')}. It is named in ` +
    `${counted(alarms.length, 'alarm')}${alarms.length > 0 ? ', which the list now shows' : ''}.`;
  charts.add(byId('channel-chart'), clock, {...seriesChart(series, stretches, story), height: 180});
}
