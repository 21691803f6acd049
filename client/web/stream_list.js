// The server's streams, the most urgent first.
import {byId, current, element, field, update} from './dom.js';
import {chosen, link} from './route.js';
import {allPages} from './server.js';
import {statesOf} from './stream_view.js';
import {counted} from './text.js';

const MOST_LISTED = 200;
const STATES = ['STATE_DAMAGED', 'STATE_ALARM', 'STATE_STALE', 'STATE_WARMING_UP', 'STATE_OK'];

/** @param {Api.StreamBrief} stream */
function placeOf({state, open_alarm_ids: open, acknowledged_alarms: seen}) {
  return open.length > 0 ? (seen < open.length ? 1 : 1.5) : STATES.indexOf(state);
}

export async function listStreams() {
  const pages = await allPages('ListStreams', {brief: true});
  const streams = pages.flatMap(page => page.streams);
  streams.sort((one, other) => placeOf(one) - placeOf(other));
  return {streams, sources: pages[0].sources};
}

/** @param {Api.StreamBrief[]} streams */
export function showStreams(streams) {
  const wanted = field('filter').value.toLowerCase();
  const matches = streams.filter(({name}) => name.toLowerCase().includes(wanted));
  const rest = matches.length - MOST_LISTED;
  update('streams', [
    ...matches.slice(0, MOST_LISTED).map(stream => element('a', {
      'href': link({stream: stream.name}), 'data-key': stream.name,
      ...current(stream.name === chosen().stream)},
    element('span', {class: 'name'}, stream.name), ...statesOf(stream))),
    rest > 0 && element('small', {}, `and ${counted(rest, 'more stream')}`)]);
  byId('empty').hidden = streams.length > 0;
  field('filter').oninput = () => showStreams(streams);

  const open = streams.reduce((sum, stream) => sum + stream.open_alarm_ids.length, 0);
  document.title = [open > 0 && `(${counted(open, 'alarm')})`, chosen().stream, 'Lockstep']
    .filter(Boolean).join(' · ');
}
