# A broker. Debian 12's nats-server cannot sync each write, and Debian 13's is unsafe in a cluster.
FROM docker.io/library/debian:forky-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends nats-server \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -m 700 /var/lib/nats
COPY start-broker broker-ready /usr/local/bin/
USER 10001
VOLUME /var/lib/nats
EXPOSE 1883 4222 6222
HEALTHCHECK CMD ["broker-ready"]
ENTRYPOINT ["start-broker"]
