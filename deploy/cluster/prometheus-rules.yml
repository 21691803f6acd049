# Alerts on a cluster, besides those of ../prometheus-rules.yml.
groups:
  - name: lockstep-cluster
    rules:
      - alert: LockstepPartitionsUnserved
        expr: sum by (job) (lockstep_cluster_partitions) < 256
        for: 2m
        annotations:
          summary: Some of the cluster's streams have no worker. See the workers' logs.
      - alert: LockstepSetsMessagesAside
        expr: increase(lockstep_subject_rejections_total[10m]) > 0
        for: 15m
        annotations:
          summary: Messages on the input subjects keep being refused. See lockstep.rejected.
