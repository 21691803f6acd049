FROM docker.io/mambaorg/micromamba:2.9.0 AS micromamba

FROM docker.io/library/debian:bookworm-slim AS build
# It fetches the toolchain from conda-forge, and Debian's image has no certificates for that.
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY --from=micromamba /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
WORKDIR /src
COPY deploy/install-deps deploy/toolchain deploy/
RUN deploy/install-deps build
COPY . .
RUN deploy/build -DLOCKSTEP_TESTS=OFF lockstepd lockstep \
 && PATH=$(deploy/toolchain) \
 && cmake --install build --prefix /opt/lockstep --component programs --strip

FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates libcsv3 libcurl4 libdeflate0 libfmt9 libgrpc++1.51 libhwy1 \
      libnats3.4 libprometheus-cpp-core1.0 libprotobuf32 libspdlog1.10 libsqlite3-0 libssl3 \
      libmosquitto1 libpugixml1v5 libsnappy1v5 libtbb12 libyaml-cpp0.7 libzip4 tzdata zlib1g \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin lockstep \
 && install -d -o lockstep -m 700 /var/lib/lockstep
COPY --from=build /opt/lockstep/ /usr/local/
USER 10001
# This also fails the build if a shared library is missing.
RUN lockstepd --version && lockstep --version
ENV XDG_STATE_HOME=/var/lib LOCKSTEP_CREDENTIALS=/var/lib/lockstep/keys/admin.json
VOLUME /var/lib/lockstep
EXPOSE 7557 7558
HEALTHCHECK --interval=15s --timeout=10s CMD ["lockstep", "status"]
# The container's own loopback cannot be published. On this address, TLS and tokens are on.
CMD ["lockstepd", "--listen", "0.0.0.0:7557"]
