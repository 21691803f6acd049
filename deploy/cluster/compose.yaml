# Three brokers and three workers on one machine. docs/cluster.md says how to make the secrets.
name: lockstep-cluster

x-hardened: &hardened
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-broker: &broker
  <<: *hardened
  build: .
  secrets: [workers-password, devices-password]

x-worker: &worker
  <<: *hardened
  build: ../..
  command:
    - lockstepd
    - --listen=0.0.0.0:7557
    - --nats=nats://nats-0:4222,nats://nats-1:4222,nats://nats-2:4222
    - --nats-user=workers
    - --nats-secret-file=/run/secrets/workers-password
  secrets: [workers-password]
  depends_on: [nats-0, nats-1, nats-2]
  stop_grace_period: 30s

# Take out 127.0.0.1: to let in other hosts. NATS and MQTT have no TLS here.
services:
  nats-0:
    <<: *broker
    command: [nats-0, nats-0, nats-1, nats-2]
    ports: ["127.0.0.1:4222:4222", "127.0.0.1:1883:1883"]
    volumes: ["nats-0:/var/lib/nats"]
  nats-1:
    <<: *broker
    command: [nats-1, nats-0, nats-1, nats-2]
    ports: ["127.0.0.1:4223:4222", "127.0.0.1:1884:1883"]
    volumes: ["nats-1:/var/lib/nats"]
  nats-2:
    <<: *broker
    command: [nats-2, nats-0, nats-1, nats-2]
    ports: ["127.0.0.1:4224:4222", "127.0.0.1:1885:1883"]
    volumes: ["nats-2:/var/lib/nats"]
  worker-0:
    <<: *worker
    ports: ["127.0.0.1:7557-7558:7557-7558"]
  worker-1:
    <<: *worker
    ports: ["127.0.0.1:7567-7568:7557-7558"]
  worker-2:
    <<: *worker
    ports: ["127.0.0.1:7577-7578:7557-7558"]

secrets:
  workers-password: {file: secrets/workers-password}
  devices-password: {file: secrets/devices-password}

volumes:
  nats-0:
  nats-1:
  nats-2:
