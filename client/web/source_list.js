// The sources that the server runs: their state, lag and last error.
import {element, pill, update} from './dom.js';
import {counted} from './text.js';

const MOST_LISTED = 50;

/** @param {string} lag */
function lagText(lag) {
  const seconds = parseFloat(lag);
  if (seconds < 120) return counted(Math.round(seconds), 'second');
  if (seconds < 7200) return counted(Math.round(seconds / 60), 'minute');
  return counted(Math.round(seconds / 3600), 'hour');
}

/** @param {Api.SourceStatus} source */
const isFailing = source => source.state === 'STATE_FAILING';

/** @param {Api.SourceStatus} source */
function describe({name, kind, state, lag, last_error: error, last_error_time: time}) {
  return element('p', {},
    element('span', {class: 'name'}, name), pill(state.replace('STATE_', '').toLowerCase()),
    element('small', {}, [kind.replace('_', ' '), lag && `${lagText(lag)} behind`,
      time && `last error ${new Date(time).toLocaleString()}: ${error}`]
      .filter(Boolean).join(' · ')));
}

/** @param {Api.SourceStatus[]} sources */
export function showSources(sources) {
  const failing = sources.filter(isFailing);
  const listed = [...failing, ...sources.filter(one => !isFailing(one))].slice(0, MOST_LISTED);
  update('sources', [listed.length > 0 && element('h2', {}, 'Sources'), ...listed.map(describe)]);
  update('source-errors', failing.slice(0, MOST_LISTED).map(({name, last_error: error}) =>
    element('p', {}, `The source of ${name} fails, and is being tried again: ${error}`)));
}
