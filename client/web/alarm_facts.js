// An alarm in words.
import {element, term} from './dom.js';
import {number, rarityText} from './text.js';

/** @import {Clock} from './text.js' */

/** @type {Record<string, string>} */
const MEANINGS = {
  Since: 'The estimated start of the change. The charts are shaded from here.',
  Raised: 'When the evidence became enough for an alarm: the red line in the charts.',
  Rarity: 'A rarity of r means that on this stream something so surprising comes about once in ' +
    '10^r rows. This is the highest that it reached.',
  Scope: 'Whether the event is a move of what the whole stream has in common, such as the ' +
    'market, or belongs to these channels.',
  Correlation: 'How closely the channels move in step, from 0 for not at all to 1 for exactly: ' +
    'the mean over all their pairs.',
  Detectors: 'The tests that saw it most clearly. `lockstep explain` has their scores.',
};

/** @type {Record<string, string>} */
const SCOPES = {SCOPE_COMMON: 'common to the stream', SCOPE_SPECIFIC: 'specific to these channels'};

/**
 * Its mean value, what was expected and the difference.
 * @param {Api.NamedChannel} channel
 */
export function figuresOf({observed, expected}) {
  const difference = Number(observed) - Number(expected);
  return [number(observed, difference), number(expected, difference),
    Number.isFinite(difference) ?
      (difference > 0 ? '+' : '') + number(difference, difference) : ''];
}

/**
 * @param {Api.Alarm} alarm
 * @param {Api.NamedChannel} channel
 * @param {Clock} clock
 */
export function storyOf(alarm, channel, clock) {
  const since = `since ${clock.moment(channel.onset_time, channel.onset_row)}`;
  const [observed, expected, difference] = figuresOf(channel);
  if (!difference) return `No value ${since}`;
  const from = channel.companions.length > 0 ? ` from ${channel.companions.join(' and ')}` : '';
  if (alarm.pattern === 'PATTERN_LIMIT') {
    return `${observed}, past its limit of ${expected} ${since}`;
  }
  // The mean says little of a channel that swings both ways.
  if (['PATTERN_TOGETHER', 'PATTERN_SPREAD'].includes(alarm.pattern)) {
    const furthest = Math.abs(Number(channel.largest_shift));
    return `Up to ${number(furthest, furthest)} from the ${expected} expected${from}, ${since}`;
  }
  return `${observed}, expected ${expected}${from}: ${difference} ${since}`;
}

/**
 * @param {Api.Alarm} alarm
 * @param {Api.AlarmLine} line
 * @param {Clock} clock
 */
export function factsOf(alarm, line, clock) {
  const {acknowledgement: seen, correlation, usual_correlation: usual} = alarm;
  /** @type {[string, string | false | undefined][]} */
  const facts = [
    ['Since', clock.moment(alarm.onset_time, alarm.onset_row)],
    ['Raised', clock.moment(alarm.opened_time, alarm.opened_row)],
    ['Closed', alarm.closed_row &&
      `${clock.moment(alarm.closed_time, alarm.closed_row)}: ${line.ending}`],
    ['Rarity', alarm.rarity > 0 && rarityText(alarm.rarity)],
    ['Correlation', correlation !== undefined && `${correlation.toFixed(2)} since the start` +
      (usual === undefined ? '' : `, ${usual.toFixed(2).replace('-0.00', '0.00')} before`)],
    ['Groups', alarm.groups.slice(0, 20).join(', ')],
    ['Scope', SCOPES[alarm.scope]],
    ['Detectors', alarm.evidence.toSorted((one, other) => Number(other.score) - Number(one.score))
      .slice(0, 3).map(({detector}) => detector).join(', ')],
    ...(seen ? [...seen.earlier, seen] : []).map(({time, note}) =>
      /** @type {[string, string]} */ (['Seen', `${clock.text(time)} ${note}`])),
  ];
  return facts.flatMap(([label, text]) => text ? [element('div', {},
    element('dt', {}, label in MEANINGS ? term(label, MEANINGS[label]) : label),
    element('dd', {}, text))] : []);
}
