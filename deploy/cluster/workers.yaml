# Lockstep's workers, behind one service. They keep nothing, so scale them freely.
apiVersion: v1
kind: Service
metadata:
  name: lockstep
spec:
  selector: {app: lockstep}
  ports:
    - {name: grpc, port: 7557}
    - {name: https, port: 7558}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lockstep
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: lockstep}
  template:
    metadata:
      labels: {app: lockstep}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: lockstep}
      containers:
        - name: lockstepd
          image: lockstep
          imagePullPolicy: IfNotPresent
          command:
            - lockstepd
            - --listen=0.0.0.0:7557
            - --peer-listen=0.0.0.0:7559
            - --nats=nats://nats-0.nats:4222,nats://nats-1.nats:4222,nats://nats-2.nats:4222
            - --nats-user=workers
            - --nats-secret-file=/run/secrets/workers-password
            - --log-format=json
          startupProbe:
            httpGet: {path: /healthz, port: 7558, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: 7558, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: 7558, scheme: HTTPS}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /var/lib/lockstep}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: keys
          emptyDir: {}
        - name: tmp
          emptyDir: {}
        - name: secrets
          secret:
            secretName: nats
            items: [{key: workers-password, path: workers-password}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lockstep
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: lockstep}
