// A stream over time: its rarity first, then its channels, and its detectors on request.
import uPlot from 'uplot';
import {Charts, COLOURS, shade} from './charts.js';
import {byId} from './dom.js';
import {bytesOf, heatChart} from './heat.js';
import {go} from './route.js';
import {rarityText} from './text.js';

/** @import {Chart} from './charts.js' */
/** @import {Clock} from './text.js' */

const NOT_RUNNING = 255;
const LABEL_WIDTH = 104;

const charts = new Charts(byId('overview-zoom'));
const detectors = /** @type {HTMLDetailsElement} */ (byId('detector-box'));
let shownStream = '';

/**
 * A dashed line, in the chart's own terms.
 * @param {uPlot} plot
 * @param {number} value
 */
function drawLimit(plot, value) {
  const {ctx, bbox} = plot;
  ctx.fillStyle = COLOURS.alarm;
  for (let x = 0; x < bbox.width; x += 8 * uPlot.pxRatio) {
    ctx.fillRect(bbox.left + x, plot.valToPos(value, 'y', true), 4 * uPlot.pxRatio, uPlot.pxRatio);
  }
}

/**
 * @param {Api.Overview} overview
 * @param {Api.AlarmLine[]} alarms
 * @param {Api.Int64 | undefined} alarmId
 * @returns {Chart}
 */
function rarityChart({trace, status}, alarms, alarmId) {
  const level = Math.log10(status.false_alarm_every_rows);
  const rarities = trace.rarities.map(one => Number.isFinite(one) ? Number(one) : null);
  const top = 1.1 * Math.max(2 * level, ...rarities.map(Number));
  return {
    label: 'Rarity over time', height: 100, bare: true, lines: [rarities],
    styles: [{stroke: COLOURS.line, width: 1}],
    // One gross event must not flatten the rest.
    scale: {range: [0, top], distr: 4, asinh: level},
    axis: {
      size: LABEL_WIDTH, splits: [0, 4, 12, 40, 150].filter(tick => tick < top),
      filter: (_plot, ticks) => ticks},
    behind: plot => {
      for (const {id, onset_row: onset, closed_row: end} of alarms) {
        shade(plot, onset, end ?? status.rows, id === alarmId ? '#f3a9a4' : '#fbe4e2');
      }
      drawLimit(plot, level);
    },
    read: point => rarities[point] === null ? 'warm-up' : `rarity ${rarityText(rarities[point])}`,
    click: row => {
      /** @param {Api.AlarmLine} alarm */
      const distance = ({onset_row: onset, closed_row: end}) =>
        Math.max(Number(onset) - row, row - Number(end ?? status.rows), 0);
      const [nearest] = alarms.toSorted(
        (one, other) => distance(one) - distance(other) || other.rarity - one.rarity);
      if (nearest) go({stream: status.name, alarm: nearest.id});
    },
  };
}

/**
 * @param {Api.Trace['detectors'][number]} detector
 * @returns {Chart}
 */
function detectorChart({name, percent}) {
  const values = Array.from(bytesOf(percent), one => one === NOT_RUNNING ? null : one);
  return {
    label: `The score of the detector ${name}`, height: 40, bare: true,
    lines: [values.map(one => one && Math.min(one, 150))], styles: [{stroke: COLOURS.soft}],
    scale: {range: [0, 150]}, axis: {size: LABEL_WIDTH, splits: [100], values: [name]},
    behind: plot => drawLimit(plot, 100),
    read: point => values[point] === null ? 'not running' : `${values[point]}% of the threshold`,
  };
}

/**
 * @param {Api.Overview} overview
 * @param {Api.AlarmLine[]} alarms
 * @param {Api.Int64 | undefined} alarmId
 * @param {Clock} clock
 */
export function showOverview(overview, alarms, alarmId, clock) {
  const {trace, status} = overview;
  detectors.ontoggle = () => showOverview(overview, alarms, alarmId, clock);
  const rows = Array.from(
    {length: trace.columns}, (_, i) => Number(trace.first_row) + i * Number(trace.rows_per_column));
  const version = [status.id, status.rows, status.revision, alarmId, detectors.open].join();
  if (!charts.begin(version, rows, trace.times)) return;
  if (shownStream !== status.name) charts.zoomTo(undefined);
  shownStream = status.name;
  for (const id of ['rarity', 'heat', 'detectors']) byId(id).replaceChildren();
  byId('overview').hidden = trace.columns === 0;
  if (trace.columns === 0) return;
  charts.add(byId('rarity'), clock, rarityChart(overview, alarms, alarmId));
  charts.add(byId('heat'), clock, heatChart(overview, alarmId, LABEL_WIDTH));
  for (const detector of detectors.open ? trace.detectors : []) {
    charts.add(byId('detectors'), clock, detectorChart(detector));
  }
}
