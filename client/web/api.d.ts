// What the page uses of proto/lockstep/v1, as the server writes it in JSON.
declare namespace Api {
  type Int64 = string;
  type Base64 = string;
  type Timestamp = string;
  type Double = number | 'NaN' | 'Infinity' | '-Infinity';

  interface StreamStatus {
    name: string;
    state: string;
    feed?: {phase: string};
    rows: Int64;
    warmup_progress: number;
    last_time?: Timestamp;
    channels: number;
    rarity: number;
    alarms: Int64;
    false_alarm_every_rows: number;
    waiting_channels: number;
  }

  interface Alarm {
    id: Int64;
    acknowledgement?: {time: Timestamp, note: string};
    onset_row: Int64;
    opened_row: Int64;
    closed_row?: Int64;
    onset_time?: Timestamp;
    opened_time?: Timestamp;
    closed_time?: Timestamp;
    evidence: {detector: string, score: Double, threshold: number}[];
    channels: {name: string, weight: number, observed: Double, expected: Double}[];
    groups: string[];
    rarity: number;
    correlation?: number;
    usual_correlation?: number;
  }

  interface AlarmSummary {
    alarm: Alarm;
    headline: string;
    ending: string;
    channels: number;
    bands: number[];
  }

  interface ChannelValues {
    name: string;
    values: Double[];
  }

  interface AlarmRows {
    alarm_id: Int64;
    first_row: Int64;
    times: Int64[];
    channels: ChannelValues[];
  }

  interface Band {
    first_channel: string;
    last_channel: string;
    group: string;
    channels: number;
    heat: Base64;
  }

  interface Trace {
    first_row: Int64;
    rows_per_column: Int64;
    columns: number;
    times: Int64[];
    bands: Band[];
    detectors: {name: string, percent: Base64}[];
  }

  interface Silence {
    id: Int64;
    channels: string[];
    groups: string[];
    end_time: Timestamp;
    note: string;
  }

  interface Overview {
    status: StreamStatus;
    timezone: string;
    trace: Trace;
    alarms: AlarmSummary[];
    silences: Silence[];
  }

  interface Report {
    overview: Overview;
    rows: AlarmRows[];
  }

  // It has a code if the server refused.
  interface Failure {
    message: string;
    code?: string;
  }

  interface Methods {
    ListStreams: {
      request: {page_token: string, brief: boolean},
      answer: {streams: Pick<StreamStatus, 'name' | 'state'>[], next_page_token: string},
    };
    GetOverview: {request: {stream: string}, answer: Overview};
    GetAlarm: {request: {stream: string, alarm_id: Int64}, answer: Alarm};
    GetAlarmRows: {request: {stream: string, alarm_id: Int64}, answer: AlarmRows};
    AcknowledgeAlarm: {request: {stream: string, alarm_id: Int64, note: string}, answer: Alarm};
    CreateSilence: {
      request: {stream: string, duration: string, channels?: string[], note?: string},
      answer: Silence,
    };
    DeleteSilence: {request: {stream: string, silence_id: Int64}, answer: Silence};
  }
}
