// Keeps the page up to date from the server, and acts for its user.
/* global byId, element, pill, counted, clock, chosen, link, current */
/* global update, chosenAlarm, showStream, showAlarm */

const REFRESH_MILLISECONDS = 2000;
const MOST_STREAMS_LISTED = 200;
const URGENCY = ['STATE_DAMAGED', 'STATE_ALARM', 'STATE_STALE', 'STATE_WARMING_UP', 'STATE_OK'];

/** @type {Api.Methods['ListStreams']['answer']['streams']} */
let streams = [];
/** @type {Api.Overview} The controls that read it are hidden until it is set. */
let shown;
let latestRefresh = 0;
/** @type {number | undefined} */
let timer;
let actionTrouble = '';

/**
 * @template {keyof Api.Methods} Method
 * @param {Method} method
 * @param {Api.Methods[Method]['request']} request
 * @returns {Promise<Api.Methods[Method]['answer']>}
 */
async function call(method, request) {
  /** @type {Record<string, string>} */
  const headers = {'Content-Type': 'application/json'};
  const token = sessionStorage.getItem('token');
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(`v1/${method}`, {
    method: 'POST', headers, body: JSON.stringify(request), signal: AbortSignal.timeout(15000),
  }).catch(() => {
    throw new Error('The server does not answer, so what is shown may be out of date.');
  });
  if (response.ok) return response.json();
  /** @type {Api.Failure} */
  const {message, code} = await response.json();
  throw Object.assign(new Error(message), {code});
}

async function listStreams() {
  const all = [];
  let token = '';
  do {
    const page = await call('ListStreams', {page_token: token, brief: true});
    all.push(...page.streams);
    token = page.next_page_token;
  } while (token);
  return all.sort((one, other) => URGENCY.indexOf(one.state) - URGENCY.indexOf(other.state));
}

function showStreams() {
  const wanted = byId('filter').value.toLowerCase();
  const matches = streams.filter(({name}) => name.toLowerCase().includes(wanted));
  const entries = matches.slice(0, MOST_STREAMS_LISTED).map(({name, state}) =>
    element('a', {href: link({stream: name}), title: name, ...current(name === chosen().stream)},
      element('span', {class: 'name'}, name), pill(state)));
  const rest = matches.length - entries.length;
  if (rest > 0) entries.push(element('small', {}, `and ${counted(rest, 'more stream')}`));
  update('streams', entries);
  byId('empty').hidden = streams.length > 0;
}

/** @param {Api.Overview} overview */
function showSilences({silences, timezone}) {
  update('silences', silences.map(({id, channels, groups, end_time: end, note}) => {
    const names = [...groups, ...channels];
    const what = names.length > 5 ? counted(names.length, 'name') : names.join(', ');
    return element('p', {},
      `Silenced until ${clock(timezone)(Date.parse(end))}: ${what || 'the whole stream'}`,
      note && ` (${note})`, element('button', {value: id}, 'End'));
  }));
}

/** @param {string} text */
function showTrouble(text) {
  byId('trouble').hidden = !text;
  byId('trouble').textContent = text;
}

/**
 * @param {string} stream
 * @returns {Promise<[Api.Overview, Api.AlarmRows | null | undefined]>}
 */
async function fetchStream(stream) {
  const overview = await call('GetOverview', {stream});
  const summary = chosenAlarm(overview);
  const rows = summary && await call('GetAlarmRows', {stream, alarm_id: summary.alarm.id}).catch(
    (/** @type {Api.Failure} */ error) =>
      error.code === 'NOT_FOUND' ? null : Promise.reject(error));
  return [overview, rows];
}

async function refresh() {
  clearTimeout(timer);
  const own = ++latestRefresh;
  const started = performance.now();
  let trouble = actionTrouble;
  try {
    streams = await listStreams();
    byId('sign-in').hidden = true;
    if (!chosen().stream && streams.length > 0) {
      history.replaceState(null, '', link({stream: streams[0].name}));
    }
    showStreams();
    const {stream} = chosen();
    if (stream) {
      const [overview, rows] = await fetchStream(stream);
      if (own !== latestRefresh) return;
      shown = overview;
      showStream(overview);
      showSilences(overview);
      showAlarm(overview, rows);
      if (chosen().alarm && !chosenAlarm(overview)) {
        trouble = `Alarm ${chosen().alarm} is not among the latest; try lockstep explain.`;
      }
    }
  } catch (thrown) {
    const error = /** @type {Api.Failure} */ (thrown);
    const needsToken = error.code === 'UNAUTHENTICATED';
    byId('sign-in').hidden = !needsToken;
    // After a refusal, what is shown is no longer that stream.
    if (error.code) byId('stream').hidden = true;
    trouble = needsToken && !sessionStorage.getItem('token') ? '' : error.message;
  }
  if (own !== latestRefresh) return;
  showTrouble(trouble);
  refreshLater(performance.now() - started);
}

/**
 * A page must not be a load on a busy server.
 * @param {number} lastTook
 */
function refreshLater(lastTook) {
  const pause = Math.min(Math.max(REFRESH_MILLISECONDS, 5 * lastTook), 30000);
  if (!document.hidden) timer = setTimeout(refresh, pause);
}

/**
 * `work` gets the name of the stream that is shown.
 * @param {(stream: string, event: Event) => Promise<unknown>} work
 * @returns {(event: Event) => Promise<void>}
 */
function action(work) {
  return async event => {
    event.preventDefault();
    actionTrouble = await work(shown.status.name, event).then(
      () => '', (/** @type {Api.Failure} */ error) => error.message);
    refresh();
  };
}

/**
 * @param {string} stream
 * @param {{channels?: string[], note?: string}} more
 */
function silence(stream, more) {
  return call('CreateSilence', {stream, duration: byId('silence-for').value, ...more});
}

function takeNote() {
  const note = byId('note').value;
  byId('note').value = '';
  return note;
}

// A note that is being typed belongs to the alarm that is shown, whatever opens meanwhile.
function keepAlarm() {
  const {id} = /** @type {Api.AlarmSummary} */ (chosenAlarm(shown)).alarm;
  history.replaceState(null, '', link({stream: shown.status.name, alarm: id}));
  return id;
}

byId('silence').onsubmit = action(stream => silence(stream, {}));
byId('silence-channels').onclick = action(async stream => {
  const {channels} = await call('GetAlarm', {stream, alarm_id: keepAlarm()});
  return silence(stream, {channels: channels.map(({name}) => name), note: takeNote()});
});
byId('act').onsubmit = action(
  stream => call('AcknowledgeAlarm', {stream, alarm_id: keepAlarm(), note: takeNote()}));
byId('note').onfocus = keepAlarm;
byId('silences').onclick = action(async (stream, {target}) =>
  target instanceof HTMLButtonElement && call('DeleteSilence', {stream, silence_id: target.value}));
byId('sign-in').onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem('token', encodeURI(byId('token').value.trim()));
  refresh();
};
byId('filter').oninput = showStreams;
window.onhashchange = () => {
  actionTrouble = '';
  refresh();
};
document.onvisibilitychange = () => document.hidden || refresh();
refresh();
