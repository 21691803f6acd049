// What the page uses of proto/lockstep/v1, as the server writes it in JSON.
declare namespace Api {
  type Int64 = string;
  type Base64 = string;
  type Timestamp = string;
  type Double = number | 'NaN' | 'Infinity' | '-Infinity';

  interface StreamBrief {
    name: string;
    state: string;
    silences: number;
    open_alarm_ids: Int64[];
    acknowledged_alarms: number;
  }

  interface StreamStatus extends StreamBrief {
    id: Int64;
    feed?: {phase: string};
    rows: Int64;
    revision: Int64;
    warmup_progress: number;
    last_time?: Timestamp;
    channels: number;
    rarity: number;
    alarms: Int64;
    false_alarm_every_rows: number;
    observed_alarm_every_rows?: number;
    waiting_channels: number;
  }

  interface NamedChannel {
    name: string;
    score: Double;
    observed: Double;
    expected: Double;
    largest_shift: Double;
    onset_row: Int64;
    onset_time?: Timestamp;
    companions: string[];
  }

  interface Acknowledgement {
    time: Timestamp;
    note: string;
    earlier: Acknowledgement[];
  }

  interface Alarm {
    id: Int64;
    acknowledgement?: Acknowledgement;
    pattern: string;
    scope: string;
    onset_row: Int64;
    opened_row: Int64;
    closed_row?: Int64;
    onset_time?: Timestamp;
    opened_time?: Timestamp;
    closed_time?: Timestamp;
    evidence: {detector: string, score: Double, threshold: number}[];
    channels: NamedChannel[];
    unlisted_channels: number;
    groups: string[];
    rarity: number;
    correlation?: number;
    usual_correlation?: number;
  }

  interface AlarmLine {
    id: Int64;
    headline: string;
    names: string[];
    channels: number;
    rarity: number;
    onset_row: Int64;
    opened_row: Int64;
    closed_row?: Int64;
    opened_time?: Timestamp;
    ending: string;
    acknowledged: boolean;
  }

  interface Series {
    name: string;
    transform: string;
    level: number;
    values: Double[];
    expected: number[];
    spread: number;
  }

  interface AlarmRows {
    alarm_id: Int64;
    rows: Int64[];
    times: Int64[];
    series: Series[];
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
    rarities: Double[];
  }

  interface Silence {
    id: Int64;
    channels: string[];
    groups: string[];
    end_time: Timestamp;
    note: string;
  }

  interface Maintenance {
    start_time?: Timestamp;
    start_row?: Int64;
    end_time?: Timestamp;
    end_row?: Int64;
    channels: string[];
    groups: string[];
  }

  interface Overview {
    status: StreamStatus;
    timezone: string;
    trace: Trace;
    alarms: {alarm: Alarm, bands: number[]}[];
    silences: Silence[];
    maintenance: Maintenance[];
    verdicts: Record<Int64, string | undefined>;
  }

  interface Report {
    overview: Overview;
    rows: AlarmRows[];
    lines: AlarmLine[];
    alarms: Alarm[];
    latest: AlarmRows;
    channels: string[];
  }

  type Call<Request, Answer> = {request: {stream: string} & Request, answer: Answer};
  type AboutAlarm = {alarm_id: Int64 | undefined};

  interface SourceStatus {
    name: string;
    kind: string;
    state: string;
    lag?: string;
    last_error: string;
    last_error_time?: string;
  }

  interface Methods {
    ListStreams: {
      request: {page_token?: string, brief: boolean},
      answer: {streams: StreamBrief[], sources: SourceStatus[], next_page_token: string},
    };
    ListAlarms: Call<
      {page_token?: string, brief: boolean, channel?: string, after_revision: Int64},
      {lines: AlarmLine[], revision: Int64, next_page_token: string}>;
    GetStream: Call<unknown, {config: {channels: {name: string}[]}}>;
    GetOverview: Call<unknown, Overview>;
    GetAlarm: Call<AboutAlarm, Alarm>;
    GetAlarmRows: Call<AboutAlarm, AlarmRows>;
    GetChannelRows: Call<{channels: string[]}, AlarmRows>;
    AcknowledgeAlarm: Call<AboutAlarm & {note: string}, Alarm>;
    AcceptNormal: Call<AboutAlarm, StreamStatus>;
    CreateSilence: Call<{duration: string, channels?: string[], note?: string}, Silence>;
    DeleteSilence: Call<{silence_id: Int64}, Silence>;
    UpdateStream: Call<{
      update_mask?: string,
      config?: {maintenance: Maintenance[]},
      add_maintenance?: Partial<Maintenance>[],
      add_verdicts?: {kind: string, alarm: Alarm}[],
      withdraw_verdicts?: Int64[],
    }, unknown>;
  }
}
