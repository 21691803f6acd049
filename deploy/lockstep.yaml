# Any flag of lockstepd is a key. Check the file with: lockstepd --config FILE --check

# Off loopback, clients need TLS and a token: see keys/admin.json in the data directory.
listen: 127.0.0.1:7557

# Streams that are created at the start, or brought into line.
streams:
#  - name: pumps
#    false_alarm_every: 30d
#    stale_after: 5m
#    channels:
#      - inlet
#      - {name: outlet, group: line-1/pump, direction: down}
#  - name: cpu
#    prometheus: http://localhost:9090
#    query: sum by (instance) (irate(node_cpu_seconds_total{mode!="idle"}[5m]))
#  - name: sensors
#    mqtt: mqtt://localhost
#    topic: plant/#

# Where pages go.
notify:
#  - alertmanager: http://localhost:9093
#    labels: {severity: page}
#  - webhook: https://hooks.example/lockstep
#    stream_prefix: plant/
