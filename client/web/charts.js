// Charts over a stream's rows, which zoom together. Rows run evenly, so a weekend leaves no hole.
import uPlot from 'uplot';
import {element} from './dom.js';
import {number, rowText} from './text.js';

export const COLOURS = {line: '#2563b8', alarm: '#c22f2f', soft: '#56616f', grid: '#eceff3'};
const FONT = '11px system-ui, sans-serif';

/**
 * @typedef {object} Chart
 * @property {string} label What it shows, for those who cannot see it.
 * @property {number} height
 * @property {(number | null)[][]} lines
 * @property {uPlot.Series[]} styles One for each line.
 * @property {(point: number, plot: uPlot) => string} read What is under the cursor.
 * @property {Child[]} [above]
 * @property {uPlot.Band[]} [bands]
 * @property {uPlot.Scale} [scale]
 * @property {uPlot.Axis} [axis] The vertical one.
 * @property {boolean} [bare] It leaves the time axis to the chart below.
 * @property {(plot: uPlot) => void} [behind]
 * @property {(row: number, plot: uPlot) => void} [click]
 */
/** @import {Child} from './dom.js' */
/** @import {Clock} from './text.js' */

/**
 * Fills the rows from `first` to `last`, over the chart's height.
 * @param {uPlot} plot
 * @param {number | Api.Int64} first
 * @param {number | Api.Int64} last
 * @param {string} colour
 */
export function shade(plot, first, last, colour) {
  const [left, right] = [first, last].map(row => plot.valToPos(Number(row), 'x', true));
  plot.ctx.fillStyle = colour;
  plot.ctx.fillRect(left, plot.bbox.top, Math.max(right - left, uPlot.pxRatio), plot.bbox.height);
}

/** @type {uPlot.Axis} */
const NUMBERS = {
  values: (_plot, ticks, _axis, _space, step) => ticks.map(tick => number(tick, step)),
  size: (_plot, texts) => Math.max(46, ...(texts ?? []).map(text => 14 + 6.2 * text.length)),
  space: 24,
};

export class Charts {
  /** @type {uPlot[]} */
  #plots = [];
  /** @type {number[]} */
  #rows = [];
  /** @type {number[]} */
  #times = [];
  /** @type {[number, number] | undefined} */
  #zoom;
  #drawn = '';
  #resizer = new ResizeObserver(() => requestAnimationFrame(() => {
    for (const plot of this.#plots) {
      const width = plot.root.parentElement?.clientWidth;
      if (width && width !== plot.width) plot.setSize({width, height: plot.height});
    }
  }));

  /** @param {HTMLElement} controls */
  constructor(controls) {
    /** @type {[string, string, () => void][]} */
    const buttons = [
      ['←', 'Earlier', () => this.#move(1, -0.4)], ['→', 'Later', () => this.#move(1, 0.4)],
      ['+', 'Zoom in', () => this.#move(0.5, 0)], ['−', 'Zoom out', () => this.#move(2, 0)],
      ['All', 'All rows', () => this.zoomTo(undefined)]];
    controls.append(...buttons.map(([sign, name, act]) => Object.assign(
      element('button', {'type': 'button', 'title': name, 'aria-label': name}, sign),
      {onclick: act})));
  }

  /** @returns {[number, number]} */
  #whole() {
    const first = this.#rows[0] ?? 0;
    return [first, Math.max(this.#rows.at(-1) ?? 0, first + 1)];
  }

  /**
   * @param {number} factor
   * @param {number} shift
   */
  #move(factor, shift) {
    const [first, last] = this.#whole();
    const [min, max] = this.#zoom ?? [first, last];
    const width = Math.min(Math.max((max - min) * factor, 4), last - first);
    const wanted = (min + max - width) / 2 + shift * width;
    const start = Math.min(Math.max(wanted, first), last - width);
    this.zoomTo(width < last - first ? [start, start + width] : undefined);
  }

  /** @param {[number, number] | undefined} zoom */
  zoomTo(zoom) {
    this.#zoom = zoom;
    const [min, max] = zoom ?? this.#whole();
    for (const plot of this.#plots) plot.setScale('x', {min, max});
  }

  /**
   * Begins again, unless `version` is what it has drawn. The zoom stays.
   * @param {string} version
   * @param {number[]} rows
   * @param {Api.Int64[]} times
   */
  begin(version, rows, times) {
    if (version === this.#drawn) return false;
    this.#drawn = version;
    this.#resizer.disconnect();
    for (const plot of this.#plots.splice(0)) plot.destroy();
    this.#rows = rows;
    this.#times = times.map(time => Number(BigInt(time) / 1000000n));
    return true;
  }

  /**
   * @param {Clock} clock
   * @returns {uPlot.Axis}
   */
  #timeAxis(clock) {
    const times = this.#times;
    return {
      space: 84, size: 26,
      // At points, since only those have times.
      splits: (plot, _axis, min, max) => {
        const count = Math.max(Math.floor(plot.bbox.width / uPlot.pxRatio / 100), 2);
        return [...new Set(Array.from({length: count}, (_, i) =>
          this.#rows[plot.valToIdx(min + (i + 0.5) * (max - min) / count)]))];
      },
      values: (plot, ticks) => {
        const [start, end] = [plot.scales.x.min, plot.scales.x.max].map(
          row => times[plot.valToIdx(row ?? 0)]);
        return ticks.map(row =>
          times.length > 0 ? clock.tick(times[plot.valToIdx(row)], end - start) : rowText(row));
      },
    };
  }

  /**
   * @param {HTMLElement} parent
   * @param {Clock} clock
   * @param {Chart} chart
   */
  add(parent, clock, chart) {
    const place = element('div', {'role': 'img', 'aria-label': chart.label});
    const reading = element('p', {class: 'reading'});
    parent.append(element('figure', {}, ...chart.above ?? [], place, reading));
    const plain = {
      font: FONT, stroke: COLOURS.soft, gap: 2, ticks: {size: 3, stroke: COLOURS.grid},
      grid: {stroke: COLOURS.grid, width: 1}};
    const [min, max] = this.#zoom ?? this.#whole();
    const plot = new uPlot({
      width: place.clientWidth || 300, height: chart.height, padding: [6, 8, chart.bare ? 6 : 0, 0],
      legend: {show: false},
      cursor: {y: false, drag: {setScale: false}, points: {size: 5}},
      scales: {x: {time: false, min, max}, y: chart.scale ?? {}},
      axes: [{...plain, ...this.#timeAxis(clock), show: !chart.bare},
        {...plain, ...NUMBERS, ...chart.axis}],
      series: [{}, ...chart.styles.map(style => ({width: 1.3, points: {show: false}, ...style}))],
      bands: chart.bands,
      hooks: {
        drawAxes: [({ctx, bbox}) => {
          ctx.save();
          ctx.beginPath();
          ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
          ctx.clip();
          chart.behind?.(plot);
          ctx.restore();
        }],
        setSelect: [({select: {left, width}}) => {
          if (width < 4) return;
          this.zoomTo([plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x')]);
          plot.setSelect({left: 0, top: 0, width: 0, height: 0}, false);
        }],
        // The last reading stays, since a finger does not hover.
        setCursor: [({cursor: {idx: point}}) => {
          if (point === null || point === undefined) return;
          const when = this.#times.length > 0 ? clock.text(this.#times[point]) :
            rowText(this.#rows[point]);
          reading.textContent = `${when}: ${chart.read(point, plot)}`;
        }],
      },
    }, [this.#rows, ...chart.lines], place);
    plot.over.onclick = ({offsetX}) => chart.click?.(plot.posToVal(offsetX, 'x'), plot);
    plot.over.ondblclick = () => this.zoomTo(undefined);
    this.#plots.push(plot);
    this.#resizer.observe(place);
  }
}
