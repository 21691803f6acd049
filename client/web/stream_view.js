// The views that the live page and a report share, put together for what is chosen.
import {inOrder, showAlarmList} from './alarm_list.js';
import {showAlarm} from './alarm_view.js';
import {showChannel, showFound} from './channel_view.js';
import {byId, field, pill, update} from './dom.js';
import {showOverview} from './overview.js';
import {chosen, pin} from './route.js';
import {Clock, counted, rarityText} from './text.js';

/**
 * One stream, from a server or from a report's file.
 * @typedef {object} Source
 * @property {() => Promise<Api.Overview>} overview
 * @property {(channel?: string) => Promise<Api.AlarmLine[]>} lines
 * @property {(line: Api.AlarmLine) => Promise<[Api.Alarm, Api.AlarmRows | undefined]>} alarm
 * @property {(channel: string) => Promise<Api.AlarmRows | undefined>} latest
 * @property {() => Promise<string[]>} channels
 */

/**
 * Its state first. A stream that has stopped may have an alarm too.
 * @param {Api.StreamBrief} status
 */
export function statesOf(status) {
  const open = status.open_alarm_ids.length;
  const state = status.state.replace('STATE_', '').replace('_', ' ').toLowerCase();
  return [open > 0 && state !== 'alarm' && 'alarm', state,
    open > 0 && status.acknowledged_alarms === open && 'acknowledged',
    status.silences > 0 && 'silenced'].flatMap(word => word ? [pill(word)] : []);
}

/**
 * @param {Api.StreamStatus} status
 * @param {Api.AlarmLine[]} alarms
 * @param {Clock} clock
 */
function summaryOf(status, alarms, clock) {
  const warm = status.warmup_progress >= 1;
  const [rarest] = alarms.toSorted((one, other) => other.rarity - one.rarity);
  const judged = status.observed_alarm_every_rows;
  return [
    `${counted(status.rows, 'row')} of ${counted(status.channels, 'channel')}` +
      (status.last_time ? `, up to ${clock.text(status.last_time)}` : ''),
    !warm && `${Math.floor(100 * status.warmup_progress)}% through warm-up`,
    warm && status.waiting_channels > 0 &&
      `${counted(status.waiting_channels, 'channel')} not ready`,
    warm && status.feed && `last row's rarity ${rarityText(status.rarity)}`,
    status.feed?.phase === 'PHASE_HISTORY' && 'only history so far',
    status.feed?.phase === 'PHASE_STOPPED' && 'the feed has stopped',
    counted(status.alarms, 'alarm') +
      (judged ? `, one in ${counted(Math.round(judged), 'row')}` : '') +
      `; set to one false alarm in ${counted(Math.round(status.false_alarm_every_rows), 'row')}`,
    !status.feed && alarms.length > 1 && `the rarest is alarm ${rarest.id}`,
  ].filter(Boolean).join(' · ');
}

let latestShowing = 0;
let shownChoice = '';

// On a phone the alarm is far from the list.
function bringIntoView() {
  const {stream, alarm, channel} = chosen();
  const before = shownChoice;
  shownChoice = JSON.stringify([stream, alarm, channel]);
  if (before === shownChoice || !before.startsWith(`[${JSON.stringify(stream)},`)) return;
  const card = byId(alarm ? 'alarm' : 'channel');
  const {top} = card.getBoundingClientRect();
  if (top < 0 || top > 0.8 * window.innerHeight) card.scrollIntoView();
}

/**
 * Gives what it has shown, or nothing if a later call has overtaken it.
 * @param {Source} source
 */
export async function showStream(source) {
  const own = ++latestShowing;
  const choice = chosen();
  const {channel} = choice;
  const overview = await source.overview();
  const {status} = overview;
  const all = await source.lines();
  const alarms = channel ? await source.lines(channel) : all;
  const listed = inOrder(alarms, status);
  const line = choice.alarm ? all.find(({id}) => id === choice.alarm) :
    channel ? undefined : listed[0];
  const [detail, latest] = await Promise.all(
    [line && source.alarm(line), channel ? source.latest(channel) : undefined]);
  if (own !== latestShowing || choice !== chosen()) return undefined;

  // From now on a new alarm does not take its place.
  if (line && !choice.alarm) pin({stream: status.name, alarm: line.id});
  const clock = new Clock(overview.timezone);
  byId('stream').hidden = false;
  update('name', [status.name]);
  update('state', statesOf(status));
  byId('facts').textContent = summaryOf(status, all, clock);
  showOverview(overview, all, line?.id, clock);
  showAlarmList(listed, overview, chosen(), clock);
  byId('channel').hidden = !channel;
  if (channel) showChannel(channel, latest, alarms, status, clock);
  byId('alarm').hidden = !detail;
  byId('no-alarm').hidden = Boolean(detail || channel);
  byId('no-alarm').textContent = choice.alarm ? `The stream has no alarm ${choice.alarm}.` :
    'There is no alarm to show.';
  if (line && detail) showAlarm({overview, line, alarm: detail[0], rows: detail[1], clock});
  bringIntoView();

  field('find-channel').oninput = async () => showFound(status.name, await source.channels());
  byId('found').onclick = () => {
    field('find-channel').value = '';
    setTimeout(showFound, 0, status.name, []);
  };
  return {overview, alarm: detail?.[0], clock};
}
