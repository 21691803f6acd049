// The views that the live page and a report share. They show an Overview; see overview.proto.
/* global byId, element, pill, counted, number, rarityText, clock, chosen, link, current */
/* global drawHeat, drawMarks, drawDetectors, drawChannels */
/* exported update, chosenAlarm, showStream, showAlarm */

/**
 * Open ones first, and then the latest.
 * @param {Api.AlarmSummary[]} alarms
 */
function byUrgency(alarms) {
  /** @param {Api.AlarmSummary} summary */
  const isOpen = summary => Number(!summary.alarm.closed_row);
  return [...alarms].reverse().sort((one, other) => isOpen(other) - isOpen(one));
}

/** @param {Api.Overview} overview */
function chosenAlarm({alarms}) {
  const id = chosen().alarm;
  return id ? alarms.find(({alarm}) => alarm.id === id) : byUrgency(alarms)[0];
}

/**
 * @param {Api.Alarm} alarm
 * @param {'onset' | 'opened' | 'closed'} which
 * @param {TimeText} timeText
 */
function moment(alarm, which, timeText) {
  const time = alarm[`${which}_time`];
  return time ? timeText(Date.parse(time)) : `row ${alarm[`${which}_row`]}`;
}

/** @param {Api.Overview} overview */
function streamFacts({status, timezone}) {
  const facts = [counted(status.channels, 'channel'), counted(status.rows, 'row')];
  if (status.last_time) {
    facts.push(`the last at ${clock(timezone)(Date.parse(status.last_time))} ${timezone}`);
  }
  if (status.warmup_progress < 1) {
    facts.push(`${Math.floor(100 * status.warmup_progress)}% through warm-up`);
  } else if (status.waiting_channels > 0) {
    facts.push(`${counted(status.waiting_channels, 'channel')} not ready`);
  }
  if (status.warmup_progress >= 1) facts.push(`last row's rarity ${rarityText(status.rarity)}`);
  if (status.feed && status.feed.phase === 'PHASE_HISTORY') facts.push('only history so far');
  if (status.feed && status.feed.phase === 'PHASE_STOPPED') facts.push('the feed has stopped');
  const every = counted(Math.round(status.false_alarm_every_rows), 'row');
  return [...facts, `set to one false alarm in ${every}`].join(' · ');
}

/**
 * @param {string} stream
 * @param {Api.AlarmSummary} summary
 * @param {TimeText} timeText
 * @param {Api.Int64 | undefined} chosenId
 */
function alarmEntry(stream, {alarm, headline}, timeText, chosenId) {
  const state = alarm.closed_row ? 'closed' : alarm.acknowledgement ? 'acknowledged' : 'open';
  return element('a', {href: link({stream, alarm: alarm.id}), ...current(alarm.id === chosenId)},
    element('b', {class: 'name'}, `Alarm ${alarm.id}: ${headline}`), pill(state),
    element('small', {class: 'name'}, `${moment(alarm, 'opened', timeText)} · `,
      alarm.rarity > 0 ? `rarity ${alarm.rarity.toFixed(1)} · ` : '',
      (alarm.groups.length > 0 ? alarm.groups : alarm.channels.map(({name}) => name)).join(', ')));
}

/**
 * Leaves alone what has not changed, so that focus, selection and scrolling survive.
 * @param {string} id
 * @param {Node[]} children
 */
function update(id, children) {
  const old = byId(id).childNodes;
  if (old.length === children.length && children.every((child, i) => child.isEqualNode(old[i]))) {
    return;
  }
  byId(id).replaceChildren(...children);
}

/** @param {Api.Overview} overview */
function showStream(overview) {
  const {status, trace, alarms} = overview;
  const timeText = clock(overview.timezone);
  const summary = chosenAlarm(overview);
  const chosenId = summary && summary.alarm.id;
  document.title = `${status.name} · Lockstep`;
  byId('stream').hidden = false;
  update('name', [new Text(status.name)]);
  update('state', [pill(status.state)]);
  byId('facts').textContent = streamFacts(overview);
  drawHeat(trace, timeText);
  drawMarks(overview, chosenId);
  drawDetectors(trace);
  byId('alarm-count').textContent = alarms.length < Number(status.alarms) ?
    `the latest ${alarms.length} of ${status.alarms}` : String(alarms.length || 'none');
  update('alarms', byUrgency(alarms).map(one => alarmEntry(status.name, one, timeText, chosenId)));
}

/**
 * @param {Api.AlarmSummary} summary
 * @param {TimeText} timeText
 */
function alarmFacts({alarm, ending}, timeText) {
  const {acknowledgement, correlation, usual_correlation: usual} = alarm;
  const clearest = alarm.channels[0];
  return Object.entries({
    'Since': moment(alarm, 'onset', timeText),
    'Raised': moment(alarm, 'opened', timeText),
    'Closed': alarm.closed_row && `${moment(alarm, 'closed', timeText)}: ${ending}`,
    'Rarity': alarm.rarity > 0 && rarityText(alarm.rarity),
    'Groups': alarm.groups.join(', '),
    'Correlation': correlation !== undefined &&
      correlation.toFixed(2) + (usual === undefined ? '' : `, usually ${usual.toFixed(2)}`),
    'Observed': correlation === undefined && clearest && clearest.observed !== 'NaN' &&
      `${clearest.name}: ${number(clearest.observed, clearest.expected)}, ` +
      `expected ${number(clearest.expected, clearest.observed)}`,
    'Detectors': alarm.evidence.map(({detector, score, threshold}) =>
      `${detector} ${Number(score).toFixed(1)} > ${threshold.toFixed(1)}`).join(', '),
    'Seen': acknowledgement &&
      `${timeText(Date.parse(acknowledgement.time))} ${acknowledgement.note}`,
  }).flatMap(([label, text]) => text ? [[label, text]] : []);
}

/**
 * @param {Api.Overview} overview
 * @param {Api.AlarmRows | null | undefined} rows
 */
function showAlarm(overview, rows) {
  const summary = chosenAlarm(overview);
  byId('alarm').hidden = !summary;
  if (!summary) return;
  const timeText = clock(overview.timezone);
  update('headline', [new Text(`Alarm ${summary.alarm.id}: ${summary.headline}`)]);
  update('alarm-facts', alarmFacts(summary, timeText).flatMap(
    ([label, text]) => [element('dt', {}, label), element('dd', {}, text)]));
  drawChannels(summary, rows, timeText);
}
