// The heat map of a Trace; see overview.proto.
import uPlot from 'uplot';
import {counted, distinctParts} from './text.js';

const NO_HEAT = -128;
const LABEL_PIXELS = 14;
const LABEL_LETTERS = 14;

/** @param {Api.Base64} base64 */
export function bytesOf(base64) {
  return Uint8Array.from(atob(base64), character => character.charCodeAt(0));
}

/** @param {number} tenths */
function colourOf(tenths) {
  if (tenths === NO_HEAT) return [214, 218, 225, 255];
  // Noise stays near white.
  const strength = Math.min(1, Math.abs(tenths / 45) ** 2.5);
  const full = tenths > 0 ? [200, 50, 43] : [33, 102, 172];
  return [...full.map(part => 255 + (part - 255) * strength), 255];
}

/** @param {Api.Trace} trace */
function pictureOf({columns, bands}) {
  const picture = new OffscreenCanvas(columns, bands.length);
  const image = new ImageData(columns, bands.length);
  bands.forEach((band, y) => new Int8Array(bytesOf(band.heat).buffer).forEach(
    (tenths, x) => image.data.set(colourOf(tenths), 4 * (y * columns + x))));
  picture.getContext('2d')?.putImageData(image, 0, 0);
  return picture;
}

/**
 * As many as fit, by their places: channels if all do, and otherwise groups where there are any.
 * @param {Api.Band[]} bands
 * @param {number} height
 */
function labelsOf(bands, height) {
  const pixels = height / bands.length;
  const byGroup = pixels < LABEL_PIXELS && new Set(bands.map(band => band.group)).size > 1;
  const texts = distinctParts(bands.map(band => (byGroup && band.group) || band.first_channel));
  /** @type {Map<number, string>} */
  const labels = new Map();
  let free = 0;
  texts.forEach((text, i) => {
    if (i * pixels < free || text === texts[i - 1]) return;
    free = i * pixels + LABEL_PIXELS - 0.5;
    const half = LABEL_LETTERS / 2;
    labels.set(i + 0.5, text.length > LABEL_LETTERS ?
      `${text.slice(0, half - 1)}…${text.slice(-half)}` : text);
  });
  return labels;
}

/**
 * [1, 2, 3, 7] gives [[1, 4], [7, 8]].
 * @param {number[]} numbers
 * @param {number} near Runs that are closer than this are joined.
 */
function runsOf(numbers, near) {
  /** @type {[number, number][]} */
  const runs = [];
  for (const next of numbers) {
    const last = runs.at(-1);
    if (last && next - last[1] < near) last[1] = next + 1;
    else runs.push([next, next + 1]);
  }
  return runs;
}

/**
 * @param {Api.Overview} overview
 * @param {Api.Int64 | undefined} alarmId
 * @param {number} labelWidth
 * @returns {import('./charts.js').Chart}
 */
export function heatChart({trace, alarms, status}, alarmId, labelWidth) {
  const {bands} = trace;
  const height = Math.min(168, Math.max(42, bands.length * LABEL_PIXELS));
  const labels = labelsOf(bands, height);
  const picture = pictureOf(trace);
  const end = Number(trace.first_row) + trace.columns * Number(trace.rows_per_column);
  const summary = alarms.find(({alarm}) => alarm.id === alarmId);
  return {
    label: 'Heat map of the channels over time', height: height + 32,
    lines: [Array(trace.columns).fill(null)], styles: [{}],
    scale: {range: [0, bands.length], dir: -1},
    axis: {
      size: labelWidth, grid: {show: false}, splits: [...labels.keys()],
      values: [...labels.values()]},
    behind: plot => {
      /** @type {(rows: (number | Api.Int64)[], run: number[]) =>
       *     [number, number, number, number]} */
      const box = (rows, run) => {
        const [left, right] = rows.map(row => plot.valToPos(Number(row), 'x', true));
        const [top, bottom] = run.map(band => plot.valToPos(band, 'y', true));
        return [left, top, right - left, bottom - top];
      };
      plot.ctx.imageSmoothingEnabled = false;
      plot.ctx.drawImage(picture, ...box([trace.first_row, end], [0, bands.length]));
      if (!summary) return;
      const rows = [summary.alarm.onset_row, summary.alarm.closed_row ?? status.rows];
      Object.assign(plot.ctx, {strokeStyle: '#1c2430', lineWidth: uPlot.pxRatio});
      // Clear of the band, which may be a pixel high.
      const gap = 1.5 * uPlot.pxRatio;
      for (const [left, top, width, tall] of runsOf(summary.bands, 4 * bands.length / height)
        .map(run => box(rows, run))) {
        plot.ctx.strokeRect(left, top - gap, width, tall + 2 * gap);
      }
    },
    read: (_point, plot) => {
      const band = bands[Math.floor(plot.posToVal(plot.cursor.top ?? 0, 'y'))] ?? bands[0];
      return band.channels === 1 ? band.first_channel :
        `${band.first_channel} to ${band.last_channel} (${counted(band.channels, 'channel')})`;
    },
  };
}
