# docker compose -f deploy/compose.yaml up --build
name: lockstep
services:
  lockstepd:
    build: ..
    image: lockstep
    ports:
      # There is no authentication, so only this host may connect.
      - "127.0.0.1:7557:7557"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
