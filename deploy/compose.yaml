# docker compose -f deploy/compose.yaml up --build
name: lockstep
services:
  lockstepd:
    build: ..
    image: lockstep
    ports:
      # Take out 127.0.0.1: to let in other hosts that have credentials.
      - "127.0.0.1:7557-7558:7557-7558"
    volumes:
      - data:/var/lib/lockstep
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
volumes:
  data:
