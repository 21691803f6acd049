// Calls to the server, and a stream as they give it.

/** A call that has failed. It has a code if the server itself refused. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} [code]
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/**
 * @template {keyof Api.Methods} Method
 * @param {Method} method
 * @param {Api.Methods[Method]['request']} request
 * @returns {Promise<Api.Methods[Method]['answer']>}
 */
export async function call(method, request) {
  /** @type {Record<string, string>} */
  const headers = {'Content-Type': 'application/json'};
  const token = sessionStorage.getItem('token');
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(`v1/${method}`, {
    method: 'POST', headers, body: JSON.stringify(request), signal: AbortSignal.timeout(15000),
  }).catch(() => undefined);
  // A proxy may answer in the server's place.
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  if (typeof body?.code === 'string') throw new Failure(body.message, body.code);
  const how = response ? ` (HTTP ${response.status})` : '';
  throw new Failure(`The server does not answer${how}, so what is shown may be out of date.`);
}

/**
 * @template {'ListStreams' | 'ListAlarms'} Method
 * @param {Method} method
 * @param {Api.Methods[Method]['request']} request
 * @returns {Promise<Api.Methods[Method]['answer'][]>}
 */
export async function allPages(method, request) {
  const pages = [];
  for (let token = ''; pages.length === 0 || token;) {
    const page = await call(method, {...request, page_token: token});
    pages.push(page);
    token = page.next_page_token;
  }
  return pages;
}

/**
 * @param {...string} codes
 * @returns {(error: Failure) => undefined}
 */
function unless(...codes) {
  return error => {
    if (!codes.includes(error.code ?? '')) throw error;
  };
}

/** @import {Source} from './stream_view.js' */

/**
 * It asks again only for what may have changed.
 * @implements {Source}
 */
export class LiveStream {
  /** @type {Api.StreamStatus | undefined} */
  #status;
  /** @type {Map<string, {version: string, value: Promise<unknown>}>} */
  #kept = new Map();
  #known = {revision: '0', lines: /** @type {Map<string, Api.AlarmLine>} */ (new Map())};

  /** @param {string} stream */
  constructor(stream) {
    this.stream = stream;
  }

  /**
   * @template Value
   * @param {string} kind
   * @param {unknown[]} dependsOn
   * @param {() => Promise<Value>} ask
   */
  #cached(kind, dependsOn, ask) {
    const version = JSON.stringify([this.#status?.id, ...dependsOn]);
    if (this.#kept.get(kind)?.version !== version) {
      const value = ask();
      value.catch(() => this.#kept.delete(kind));
      this.#kept.set(kind, {version, value});
    }
    return /** @type {Promise<Value>} */ (this.#kept.get(kind)?.value);
  }

  async overview() {
    const overview = await call('GetOverview', {stream: this.stream});
    const {id, revision} = overview.status;
    // It has been created again, or a crash has taken events back.
    if (id !== this.#status?.id || Number(revision) < Number(this.#known.revision)) {
      this.#known = {revision: '0', lines: new Map()};
    }
    this.#status = overview.status;
    return overview;
  }

  /** @param {string} [channel] */
  lines(channel) {
    const known = channel ? {revision: '0', lines: new Map()} : this.#known;
    return this.#cached(channel ? 'own' : 'all', [this.#status?.revision, channel], async () => {
      const pages = await allPages(
        'ListAlarms', {stream: this.stream, brief: true, channel, after_revision: known.revision});
      for (const line of pages.flatMap(page => page.lines)) known.lines.set(line.id, line);
      known.revision = pages[0].revision;
      return [...known.lines.values()];
    });
  }

  /** @param {Api.AlarmLine} line */
  alarm(line) {
    const request = {stream: this.stream, alarm_id: line.id};
    const {revision, rows} = this.#status ?? {};
    const isOver = Number(rows) > Math.max(Number(line.closed_row), Number(line.opened_row) + 64);
    return Promise.all([
      this.#cached('alarm', [line.id, revision], () => call('GetAlarm', request)),
      this.#cached('rows', [line.id, isOver || rows],
        () => call('GetAlarmRows', request).catch(unless('NOT_FOUND')))]);
  }

  /** @param {string} channel */
  latest(channel) {
    return call('GetChannelRows', {stream: this.stream, channels: [channel]})
      .catch(unless('INVALID_ARGUMENT'));
  }

  channels() {
    const minute = Math.floor(Date.now() / 60e3);
    return this.#cached('channels', [this.#status?.channels, minute], async () =>
      (await call('GetStream', {stream: this.stream})).config.channels.map(({name}) => name));
  }
}
