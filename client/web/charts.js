// Draws a Trace and an AlarmRows; see overview.proto and alarm.proto.
/* global byId, element, shape, counted, number, link, current */
/* exported drawHeat, drawMarks, drawDetectors, drawChannels */

const NO_HEAT = -128;
const NOT_RUNNING = 255;
const BAND_LABEL_PIXELS = 15;

/** @param {Api.Base64} base64 */
function bytesOf(base64) {
  return Uint8Array.from(atob(base64), character => character.charCodeAt(0));
}

/** @param {number} tenths */
function heatColour(tenths) {
  if (tenths === NO_HEAT) return [227, 230, 235, 255];
  // Noise stays near white.
  const strength = Math.min(1, Math.abs(tenths / 45) ** 2.5);
  const full = tenths > 0 ? [200, 50, 43] : [33, 102, 172];
  return [...full.map(part => 255 + (part - 255) * strength), 255];
}

/** @param {Api.Band} band */
function bandName(band) {
  return band.channels === 1 ? band.first_channel :
    `${band.first_channel} to ${band.last_channel} (${counted(band.channels, 'channel')})`;
}

/**
 * Says when a row of some stretch came, or else gives its number.
 * @param {Api.Int64} firstRow
 * @param {number | Api.Int64} rowsPerStep
 * @param {Api.Int64[]} times
 * @param {TimeText} timeText
 * @returns {(step: number) => string}
 */
function rowNamer(firstRow, rowsPerStep, times, timeText) {
  return step => times.length > 0 ? timeText(Number(times[step]) / 1e6) :
    `row ${(Number(firstRow) + step * Number(rowsPerStep)).toLocaleString('en')}`;
}

/**
 * @param {number} steps
 * @param {(step: number) => string} nameOf
 * @param {number} count
 */
function axisLabels(steps, nameOf, count) {
  if (steps === 0) return [];
  const places = Array.from({length: count}, (_, i) => Math.round(i * (steps - 1) / (count - 1)));
  return [...new Set(places)].map(step => element('span', {}, nameOf(step)));
}

/**
 * As many as fit: channels if all do, and otherwise groups where there are any.
 * @param {Api.Band[]} bands
 * @param {number} height
 */
function bandLabels(bands, height) {
  const pixels = height / bands.length;
  const byGroup = pixels < BAND_LABEL_PIXELS && bands.some(band => band.group);
  /** @type {HTMLElement[]} */
  const labels = [];
  let free = 0;
  bands.forEach((band, i) => {
    const top = (i + 0.5) * pixels;
    if (top < free || (byGroup && i > 0 && bands[i - 1].group === band.group)) return;
    free = top + BAND_LABEL_PIXELS * (pixels < BAND_LABEL_PIXELS && !byGroup ? 2 : 1) - 0.5;
    const text = (byGroup && band.group) || band.first_channel;
    labels.push(element('div', {class: 'name', style: `top:${top}px`, title: text}, text));
  });
  return labels;
}

/**
 * @param {Api.Trace} trace
 * @param {TimeText} timeText
 */
function drawHeat(trace, timeText) {
  const canvas = byId('heat');
  const {columns, bands} = trace;
  const height = Math.min(384, Math.max(96, bands.length * 20));
  Object.assign(canvas, {width: Math.max(columns, 1), height: bands.length});
  canvas.style.height = `${height}px`;
  const image = new ImageData(canvas.width, canvas.height);
  bands.forEach((band, y) => new Int8Array(bytesOf(band.heat).buffer).forEach(
    (tenths, x) => image.data.set(heatColour(tenths), 4 * (y * columns + x))));
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d')).putImageData(image, 0, 0);

  const nameOf = rowNamer(trace.first_row, trace.rows_per_column, trace.times, timeText);
  byId('bands').replaceChildren(...bandLabels(bands, height));
  byId('axis').replaceChildren(...axisLabels(columns, nameOf, 3));
  /** @type {HTMLElement} */ (canvas.parentNode).onmousemove = event => {
    const box = canvas.getBoundingClientRect();
    const column = Math.floor((event.clientX - box.left) / box.width * columns);
    const band = bands[Math.floor((event.clientY - box.top) / box.height * bands.length)];
    if (!band || column < 0 || column >= columns) return;
    byId('pointer').textContent = `${nameOf(column)}: ${bandName(band)}`;
  };
}

/**
 * [1, 2, 3, 7] gives [[1, 3], [7, 7]].
 * @param {number[]} numbers
 */
function runsOf(numbers) {
  /** @type {[number, number][]} */
  const runs = [];
  for (const next of numbers) {
    const last = runs[runs.length - 1];
    if (last && last[1] === next - 1) last[1] = next;
    else runs.push([next, next]);
  }
  return runs;
}

/**
 * @param {Api.Overview} overview
 * @param {Api.Int64 | undefined} chosenId
 */
function drawMarks({status, trace, alarms}, chosenId) {
  const rows = trace.columns * Number(trace.rows_per_column);
  /** @param {Api.Int64} row */
  const across = row => Math.max(0, 100 * (Number(row) - Number(trace.first_row)) / rows);
  /** @param {number} bands */
  const down = bands => 100 * bands / trace.bands.length;
  byId('marks').replaceChildren(...alarms.flatMap(({alarm, headline, bands}) => {
    const left = across(alarm.onset_row);
    const right = across(alarm.closed_row || status.rows);
    return right > 0 ? runsOf(bands).map(([first, last]) => element('a', {
      href: link({stream: status.name, alarm: alarm.id}),
      title: `Alarm ${alarm.id}: ${headline}`,
      tabindex: -1,
      style: `left:${left}%;width:${right - left}%;` +
        `top:${down(first)}%;height:${down(last + 1 - first)}%`,
      ...current(alarm.id === chosenId),
    })) : [];
  }));
}

/**
 * x counts the values, and y runs from `high` at 0 down to `low` at 1. NaN breaks the line.
 * @param {number[]} values
 * @param {number} low
 * @param {number} high
 * @param {SVGElement[]} behind
 * @param {SVGElement[]} inFront
 */
function lineChart(values, low, high, behind, inFront) {
  const steps = values.map((value, x) => {
    if (!Number.isFinite(value)) return '';
    const point = `${x + 0.5},${(high > low ? (high - value) / (high - low) : 0.5).toFixed(3)}`;
    return Number.isFinite(values[x - 1]) ? `L${point}` : `M${point}h0`;
  });
  return shape('svg', {viewBox: `0 -0.08 ${values.length} 1.16`, preserveAspectRatio: 'none'},
    ...behind, shape('path', {class: 'line', d: steps.join('')}), ...inFront);
}

/** @param {Api.Trace} trace */
function drawDetectors(trace) {
  const top = 150;
  const limit = 1 - 100 / top;
  byId('detectors').replaceChildren(...trace.detectors.map(({name, percent}) => {
    const values = Array.from(bytesOf(percent), one => one === NOT_RUNNING ? NaN : one);
    const crossings = values.flatMap((value, x) => value >= 100 ?
      [shape('rect', {class: 'over', x, y: 0, width: 1, height: limit})] : []);
    const threshold = shape('path', {class: 'limit', d: `M0,${limit}h${values.length}`});
    return element('div', {class: 'chart'}, element('div', {class: 'label'}, name),
      lineChart(values.map(value => Math.min(value, top)), 0, top, [threshold], crossings));
  }));
}

/**
 * @param {Api.Alarm} alarm
 * @param {Api.AlarmRows} rows
 * @param {Api.ChannelValues} channel
 */
function channelChart(alarm, rows, {name, values: given}) {
  const values = given.map(Number);
  const present = values.filter(Number.isFinite);
  const [low, high] = [Math.min(...present), Math.max(...present)];
  /** @param {Api.Int64} row */
  const x = row => Math.max(0, Number(row) - Number(rows.first_row));
  const end = alarm.closed_row ? x(alarm.closed_row) : values.length;
  const during = shape('rect',
    {class: 'during', x: x(alarm.onset_row), y: -1, width: end - x(alarm.onset_row), height: 3});
  const raised = shape('path', {class: 'raised', d: `M${x(alarm.opened_row) + 0.5},-1v3`});
  const chart = lineChart(values, low, high, [during], [raised]);
  if (present.length > 0) chart.append(shape('title', {}, `${number(low)} to ${number(high)}`));
  const named = alarm.channels.find(channel => channel.name === name);
  return element('div', {class: 'chart'},
    element('div', {class: 'label'},
      element('div', {class: 'name', title: name}, element('b', {}, name)),
      named ? `weight ${named.weight.toFixed(2)}` : 'less clear later'),
    chart);
}

/**
 * @param {Api.AlarmSummary} summary
 * @param {Api.AlarmRows | null | undefined} rows
 * @param {TimeText} timeText
 */
function drawChannels({alarm, channels}, rows, timeText) {
  if (!rows || rows.channels.length === 0) {
    byId('channels').replaceChildren(element('small', {}, 'Its rows are not kept.'));
    return;
  }
  const nameOf = rowNamer(rows.first_row, 1, rows.times, timeText);
  const which = channels > rows.channels.length ? `The ${rows.channels.length} clearest. ` : '';
  byId('channels').replaceChildren(
    ...rows.channels.map(channel => channelChart(alarm, rows, channel)),
    element('div', {class: 'chart'}, element('div', {}),
      element('div', {class: 'axis'}, ...axisLabels(rows.channels[0].values.length, nameOf, 2))),
    element('small', {}, `${which}Shaded from the onset; the red line is the alarm.`));
}
