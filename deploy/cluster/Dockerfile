# A broker: Debian's nats-server, which is the one that the tests use.
FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends nats-server \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -m 700 /var/lib/nats
COPY start-broker /usr/local/bin/
USER 10001
VOLUME /var/lib/nats
EXPOSE 1883 4222 6222
ENTRYPOINT ["start-broker"]
