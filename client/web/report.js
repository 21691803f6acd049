// Shows the Report that is in the file.
import {byId, field} from './dom.js';
import {onChoice} from './route.js';
import {showStream} from './stream_view.js';

/** @type {Api.Report} */
const report = JSON.parse(byId('report').textContent);

/** @type {import('./stream_view.js').Source} */
const source = {
  overview: async () => report.overview,
  lines: async channel => report.lines.filter(
    (_, i) => !channel || report.alarms[i].channels.some(({name}) => name === channel)),
  alarm: async line => [
    report.alarms[report.lines.indexOf(line)], report.rows.find(one => one.alarm_id === line.id)],
  latest: async () => report.latest,
  channels: async () => report.channels,
};

document.body.classList.add('report');
document.title = `${report.overview.status.name} · Lockstep`;
field('sort').value = 'rarity';
byId('arrange').oninput = () => showStream(source);
onChoice(() => showStream(source));
showStream(source);
