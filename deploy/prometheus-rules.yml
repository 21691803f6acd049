# Alerts on the health of Lockstep itself, for a scrape job named lockstep. Its own alarms go
# straight to Alertmanager: a rule would miss short ones, and knows nothing of silences.
groups:
  - name: lockstep
    rules:
      - alert: LockstepDown
        expr: up{job="lockstep"} == 0
        for: 2m
        annotations:
          summary: Lockstep at {{ $labels.instance }} does not answer, so nothing is watched.
      - alert: LockstepCannotStore
        expr: lockstep_store_writable == 0
        for: 1m
        annotations:
          summary: The disk is full or has failed, or the brokers do not answer, so rows are refused.
      - alert: LockstepStreamDamaged
        expr: lockstep_streams{state="damaged"} > 0
        annotations:
          summary: A stored stream cannot be read. See `lockstep status`.
      - alert: LockstepSourceFailing
        expr: lockstep_source_up == 0
        for: 5m
        annotations:
          summary: The source of {{ $labels.source }} keeps failing. See `lockstep status`.
      - alert: LockstepNotificationsStuck
        expr: lockstep_notification_lag_seconds > 300
        annotations:
          summary: Pages are not reaching {{ $labels.target }}.
      - alert: LockstepNotificationsLost
        expr: increase(lockstep_notifications_lost_total[15m]) > 0
        annotations:
          summary: Pages for {{ $labels.target }} were given up. See the server's log.
      - alert: LockstepRefusesRows
        expr: increase(lockstep_stream_refused_changes_total[10m]) > 0
        for: 15m
        annotations:
          summary: Stream {{ $labels.stream }} keeps refusing what it is sent.
      - alert: LockstepShortOfMemory
        expr: process_resident_memory_bytes > 0.9 * lockstep_memory_limit_bytes
        for: 10m
        annotations:
          summary: New streams and channels will soon be refused.
