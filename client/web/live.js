// Keeps the page up to date from the server.
import {listenForActions, showActions} from './actions.js';
import {byId, field} from './dom.js';
import {chosen, onChoice, pin} from './route.js';
import {Failure, LiveStream} from './server.js';
import {showSources} from './source_list.js';
import {listStreams, showStreams} from './stream_list.js';
import {showStream} from './stream_view.js';

const REFRESH_MILLISECONDS = 2000;

let source = new LiveStream('');
let latestRefresh = 0;
/** @type {number | undefined} */
let timer;
// Why the server refused the last action. That it was away is told only until it is back.
let refusal = '';

async function showAll() {
  const {streams, sources} = await listStreams();
  byId('sign-in').hidden = true;
  if (!chosen().stream && streams.length > 0) pin({stream: streams[0].name});
  showStreams(streams);
  showSources(sources);
  const {stream} = chosen();
  // A tab that is out of sight shows only its title.
  if (!stream || document.hidden) return;
  if (stream !== source.stream) source = new LiveStream(stream);
  const shown = await showStream(source);
  if (shown) showActions(shown);
}

/** @param {unknown} error */
function troubleOf(error) {
  if (!(error instanceof Failure)) throw error;
  const needsToken = error.code === 'UNAUTHENTICATED';
  byId('sign-in').hidden = !needsToken;
  // After a refusal, what is shown is no longer that stream.
  if (error.code && error.code !== 'UNAVAILABLE') byId('stream').hidden = true;
  return needsToken && !sessionStorage.getItem('token') ? '' : error.message;
}

async function refresh() {
  clearTimeout(timer);
  const own = ++latestRefresh;
  const started = performance.now();
  try {
    const trouble = await showAll().then(() => refusal, troubleOf);
    if (own !== latestRefresh) return;
    byId('trouble').hidden = !trouble;
    byId('trouble').textContent = trouble;
  } finally {
    // A page must not be a load on a busy server.
    const pause = Math.max(REFRESH_MILLISECONDS, 5 * (performance.now() - started));
    if (own === latestRefresh) timer = setTimeout(refresh, Math.min(pause, 30000));
  }
}

listenForActions(async work => {
  refusal = await work.then(() => '', (/** @type {Failure} */ error) =>
    error.code && error.code !== 'UNAVAILABLE' ? error.message : '');
  await refresh();
});
byId('sign-in').onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem('token', encodeURI(field('token').value.trim()));
  refresh();
};
byId('arrange').oninput = refresh;
onChoice(() => {
  refusal = '';
  refresh();
});
document.onvisibilitychange = () => document.hidden || refresh();
refresh();
