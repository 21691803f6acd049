// Numbers and times in words.

/**
 * @param {number | Api.Int64} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${Number(count).toLocaleString('en')} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

/**
 * With enough digits to show a difference of `step`.
 * @param {Api.Double} given
 * @param {number} step
 */
export function number(given, step = 0) {
  const value = Number(given);
  if (!Number.isFinite(value)) return 'no value';
  const shared = Math.ceil(Math.log10(Math.abs(value / step)));
  const digits = Number.isFinite(shared) ? Math.min(Math.max(shared + 2, 3), 17) : 4;
  const tiny = value !== 0 && Math.abs(value) < 1e-5;
  return value.toLocaleString('en', {
    maximumSignificantDigits: digits, signDisplay: 'negative',
    notation: tiny || Math.abs(value) >= 1e15 ? 'scientific' : 'standard',
    roundingPriority: 'morePrecision', maximumFractionDigits: 0});
}

/**
 * "5.2 (once in 160,000 rows)", as on the command line.
 * @param {number} rarity
 */
export function rarityText(rarity) {
  const rows = Math.round(10 ** rarity);
  const rounded = rows.toLocaleString('en', {
    maximumSignificantDigits: 2, notation: rows < 1e6 ? 'standard' : 'compact',
    compactDisplay: 'long'});
  const frequency = rarity > 12 ? 'less than once in a trillion rows' :
    rows < 2 ? 'ordinary' : `once in ${rounded} rows`;
  return `${rarity.toFixed(1)} (${frequency})`;
}

/** @param {number | Api.Int64} row */
export function rowText(row) {
  return `row ${Number(row).toLocaleString('en')}`;
}

/**
 * Without the start that they all share, as Prometheus series do.
 * @param {string[]} names
 */
export function distinctParts(names) {
  const shared = names.reduce((prefix, name) => {
    while (!name.startsWith(prefix)) prefix = prefix.slice(0, -1);
    return prefix;
  }, names[0] ?? '').replace(/[\p{L}\p{N}]*$/u, '');
  return names.map(name => shared.length > 6 ? `…${name.slice(shared.length)}` : name);
}

const DAY = 86400e3;
// Times this close to zero count from the start of a recording.
const LONGEST_RECORDING = 30 * DAY;

/** Writes milliseconds since 1970 in a stream's zone. */
export class Clock {
  /** @param {string} zone */
  constructor(zone) {
    this.zone = zone;
    // Swedish happens to write dates as ISO 8601 does.
    this.format = new Intl.DateTimeFormat('sv', {
      timeZone: zone, dateStyle: 'short', timeStyle: 'medium'});
    this.zones = new Intl.DateTimeFormat('en', {timeZone: zone, timeZoneName: 'short'});
  }

  /** @param {number} time */
  #local(time) {
    const fraction = Math.round(time - 1000 * Math.floor(time / 1000));
    return this.format.format(time) + (fraction ? `.${String(fraction).padStart(3, '0')}` : '');
  }

  /** @param {number | Api.Timestamp} given */
  text(given) {
    const time = typeof given === 'string' ? Date.parse(given) : given;
    if (time >= 0 && time < LONGEST_RECORDING) return `${number(time / 1000, 0.01)} s`;
    const zone = this.zones.formatToParts(time).find(({type}) => type === 'timeZoneName');
    return `${this.#local(time).replace(/ 00:00:00$/, '')} ${zone?.value}`;
  }

  /**
   * Only the parts that change along an axis of this length.
   * @param {number} time
   * @param {number} length
   */
  tick(time, length) {
    if (time >= 0 && time < LONGEST_RECORDING) return this.text(time);
    const [start, end] = length > 10 * DAY ? [0, 10] : length > DAY / 2 ? [5, 16] :
      length > 600e3 ? [11, 16] : length > 10e3 ? [11, 19] : [14, 23];
    return this.#local(time).slice(start, end);
  }

  /**
   * @param {Api.Timestamp | undefined} time
   * @param {Api.Int64} row
   */
  moment(time, row) {
    return time ? this.text(time) : rowText(row);
  }
}
