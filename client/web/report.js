// Shows the Report that is in the file.
/* global byId, chosenAlarm, showStream, showAlarm */

/** @type {Api.Report} */
const report = JSON.parse(byId('report').textContent);

function show() {
  const summary = chosenAlarm(report.overview);
  showStream(report.overview);
  showAlarm(report.overview, summary && report.rows.find(one => one.alarm_id === summary.alarm.id));
}

document.body.classList.add('report');
window.onhashchange = show;
show();
