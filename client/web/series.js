// Channels against what was expected of them; see Series in alarm.proto.
import {COLOURS, shade} from './charts.js';
import {element} from './dom.js';
import {number} from './text.js';

/** @import {Chart} from './charts.js' */
/** @typedef {{onset: Api.Int64, opened: Api.Int64, end: number | Api.Int64}} Stretch */

// In standard deviations, which hold about 19 values in 20.
const BAND = 2;
const PALETTE =
  ['#2563b8', '#c2571a', '#1d7a46', '#8a3fb0', '#a07a00', '#0f8391', '#c2307a', '#56616f'];
export const MOST_OVERLAID = PALETTE.length;

/** @type {Record<string, string>} */
const WATCHED = {
  '': 'value', 'diff': 'change per row', 'log-return': 'log return',
  'counter': 'rate of the counter'};

/** @param {Api.Series} series */
export function watched(series) {
  return WATCHED[series.transform] ?? series.transform;
}

/** @param {Api.Series} series */
function linesOf({level, values, expected}) {
  return {
    values: values.map(one => Number.isFinite(one) ? level + Number(one) : null),
    expected: values.map((_, i) => level + (expected[i] ?? 0)),
  };
}

/**
 * @param {Stretch[]} alarms
 * @returns {Chart['behind']}
 */
function shading(alarms) {
  return plot => {
    for (const {onset, end} of alarms) shade(plot, onset, end, '#fdecea');
    for (const {opened} of alarms) shade(plot, opened, opened, COLOURS.alarm);
  };
}

/**
 * @param {Api.Series} series
 * @param {Stretch[]} alarms
 * @param {string} story
 * @returns {Chart}
 */
export function seriesChart(series, alarms, story) {
  const {values, expected} = linesOf(series);
  const {name, spread} = series;
  const band = spread > 0 ?
    [BAND, -BAND, 0].map(side => expected.map(one => one + side * spread)) : [];
  const styles = [{width: 0}, {width: 0}, {stroke: '#7d8896', width: 1, dash: [4, 3]}];
  const isolated = values.flatMap(
    (one, i) => one !== null && values[i - 1] === null && values[i + 1] === null ? [i] : []);
  return {
    label: `${name} over time`, height: 132,
    above: [element('figcaption', {}, element('b', {class: 'name'}, name),
      element('small', {}, ` ${watched(series)}`), element('div', {}, story))],
    lines: [...band, values],
    styles: [...styles.slice(0, band.length),
      {stroke: COLOURS.line, points: {show: false, size: 3, filter: isolated}}],
    bands: spread > 0 ? [{series: [1, 2], fill: 'rgba(86, 97, 111, 0.16)'}] : [],
    scale: {range: (_plot, min, max) => {
      const margin = (max - min || Math.abs(max) || 1) / 12;
      return [min - margin, max + margin];
    }},
    behind: shading(alarms),
    read: point => number(values[point] ?? NaN, spread) +
      (spread > 0 ? `, expected ${number(expected[point], spread)}` : ''),
  };
}

/**
 * Channels on one scale, each turned to the sign of its score.
 * @param {{series: Api.Series, sign: number}[]} channels
 * @param {Stretch} alarm
 * @returns {Chart}
 */
export function togetherChart(channels, alarm) {
  const lines = channels.map(({series, sign}) => {
    const {values, expected} = linesOf(series);
    return values.map((one, i) => one === null ? null : sign * (one - expected[i]) / series.spread);
  });
  const key = channels.map(({series, sign}, i) => element('span', {class: 'name key'},
    element('i', {style: `background:${PALETTE[i]}`}), series.name, sign < 0 && ' (turned over)'));
  return {
    label: 'The clearest channels together', height: 170, lines,
    above: [element('figcaption', {}, element('b', {}, 'Together'),
      element('small', {}, ' in usual spreads from what was expected'),
      element('div', {}, ...key))],
    styles: lines.map((_, i) => ({stroke: PALETTE[i], width: 1})),
    behind: shading([alarm]),
    read: point => lines.map(line => line[point]?.toFixed(1) ?? 'none').join(', '),
  };
}
