// What people do to a stream and its alarms.
import {byId, element, field, update} from './dom.js';
import {call} from './server.js';
import {counted, rowText} from './text.js';

/** @import {Clock} from './text.js' */
/** @typedef {{overview: Api.Overview, alarm: Api.Alarm | undefined, clock: Clock}} Shown */
/** @typedef {Shown & {stream: string}} Target */

const DOUBLE_CLICK_MILLISECONDS = 700;
const MOST_SILENCED_NAMES = 1000;

/** @type {Shown} The controls are hidden until it is set. */
let shown;
/** @type {Map<string, string>} Notes that are being written, by stream and alarm. */
const drafts = new Map();

/** @param {Shown} one */
function draftKey({overview, alarm}) {
  return `${overview.status.id}/${alarm?.id}`;
}

/** @param {{channels: string[], groups: string[]}} scope */
function scopeText({channels, groups}) {
  const names = [...groups, ...channels];
  return names.length > 5 ? counted(names.length, 'name') : names.join(', ') || 'the whole stream';
}

/**
 * @param {Api.Maintenance} period
 * @param {Api.StreamStatus} status
 */
function hasEnded({end_row: row, end_time: time}, status) {
  return row ? Number(row) <= Number(status.rows) :
    Date.parse(time ?? '') <= Date.parse(status.last_time ?? '');
}

/** @param {Shown} next */
export function showActions(next) {
  shown = next;
  const {overview: {silences, maintenance, status, verdicts}, alarm, clock} = next;
  const draft = drafts.get(draftKey(next)) ?? '';
  if (field('note').value !== draft) field('note').value = draft;
  byId('accept').hidden = Boolean(alarm?.closed_row);
  for (const kind of ['normal', 'real']) {
    const given = verdicts[alarm?.id ?? ''] === `KIND_${kind.toUpperCase()}`;
    byId(kind).setAttribute('aria-pressed', String(given));
  }
  update('silences', silences.map(silence => element('p', {},
    `Silenced until ${clock.text(silence.end_time)}: ${scopeText(silence)}`,
    silence.note && ` (${silence.note})`, element('button', {value: silence.id}, 'End'))));
  /** @type {(time?: Api.Timestamp, row?: Api.Int64) => string} */
  const when = (time, row) => time ? clock.text(time) : row ? rowText(row) : 'it is ended';
  update('periods', maintenance.map(period => !hasEnded(period, status) && element('p', {},
    `Maintenance from ${when(period.start_time, period.start_row)} until ` +
    `${when(period.end_time, period.end_row)}: ${scopeText(period)}`,
    element('button', {value: JSON.stringify(period)}, 'End'))));
}

/**
 * The note stays until the server has it.
 * @param {Shown} target
 * @param {(note: string) => Promise<unknown>} send
 */
async function withNote(target, send) {
  const note = drafts.get(draftKey(target)) ?? '';
  await send(note);
  if (drafts.get(draftKey(target)) === note) drafts.delete(draftKey(target));
}

/**
 * @param {string} stream
 * @param {{channels?: string[], note?: string}} more
 */
function silence(stream, more) {
  return call('CreateSilence', {stream, duration: field('length').value, ...more});
}

/**
 * Gives the verdict, or withdraws it if it is given.
 * @param {string} kind
 * @returns {(target: Target) => Promise<unknown>}
 */
function verdict(kind) {
  return async ({stream, alarm, overview}) => alarm && call('UpdateStream',
    overview.verdicts[alarm.id] === kind ? {stream, withdraw_verdicts: [alarm.id]} :
      {stream, add_verdicts: [{kind, alarm: {...alarm, channels: alarm.channels.slice(0, 100)}}]});
}

/** @type {Record<string, (target: Target, button: HTMLButtonElement) => Promise<unknown>>} */
const ACTIONS = {
  'acknowledge': target => withNote(target, note =>
    call('AcknowledgeAlarm', {stream: target.stream, alarm_id: target.alarm?.id, note})),
  'silence-channels': target => withNote(target, async note => {
    const names = target.alarm?.channels.map(({name}) => name) ?? [];
    for (let first = 0; first < names.length; first += MOST_SILENCED_NAMES) {
      const channels = names.slice(first, first + MOST_SILENCED_NAMES);
      await silence(target.stream, {channels, note});
    }
  }),
  'silence': ({stream}) => silence(stream, {}),
  'silences': ({stream}, {value}) => call('DeleteSilence', {stream, silence_id: value}),
  'accept': async ({stream, alarm}) =>
    confirm('Close this alarm, and learn its channels as they are now?') &&
    call('AcceptNormal', {stream, alarm_id: alarm?.id}),
  'normal': verdict('KIND_NORMAL'),
  'real': verdict('KIND_REAL'),
  // Without times, its length cannot be known.
  'maintain': ({stream, overview: {status}}) => {
    const end = new Date(Date.now() + 1000 * parseInt(field('length').value));
    return call('UpdateStream', {stream, add_maintenance: [status.last_time ?
      {start_time: new Date().toISOString(), end_time: end.toISOString()} :
      {start_row: status.rows}]});
  },
  'periods': async ({stream}, {value}) => {
    const {maintenance} = await call('GetOverview', {stream});
    return call('UpdateStream', {stream, update_mask: 'config.maintenance',
      config: {maintenance: maintenance.filter(period => JSON.stringify(period) !== value)}});
  },
};

/** @param {(work: Promise<unknown>) => Promise<void>} follow Waits for an action, and shows it. */
export function listenForActions(follow) {
  /** @type {Map<string, string>} Each one's last use, while it is in hand. */
  const busy = new Map();
  field('note').oninput = () => {
    drafts.set(draftKey(shown), field('note').value);
    busy.delete('acknowledge');
  };
  byId('act').onsubmit = event => event.preventDefault();
  for (const [id, act] of Object.entries(ACTIONS)) {
    // Disabling its button would drop the focus.
    byId(id).onclick = async ({target}) => {
      if (!(target instanceof HTMLButtonElement)) return;
      const key = JSON.stringify([draftKey(shown), target.value]);
      if (busy.get(id) === key) return;
      busy.set(id, key);
      await Promise.all([follow(act({...shown, stream: shown.overview.status.name}, target)),
        new Promise(done => setTimeout(done, DOUBLE_CLICK_MILLISECONDS))]);
      if (busy.get(id) === key) busy.delete(id);
    };
  }
}
