FROM docker.io/library/debian:bookworm-slim AS build
WORKDIR /src
COPY deploy/install-deps deploy/
RUN deploy/install-deps build
COPY . .
RUN deploy/build -DLOCKSTEP_TESTS=OFF lockstepd lockstep \
 && strip build/bin/lockstepd build/bin/lockstep

FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      libcsv3 libfmt9 libgrpc++1.51 libhwy1 libprotobuf32 libspdlog1.10 tzdata zlib1g \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin lockstep
COPY --from=build /src/build/bin/lockstepd /src/build/bin/lockstep /usr/local/bin/
USER 10001
# This also fails the build if a shared library is missing.
RUN lockstepd --version && lockstep --version
EXPOSE 7557
HEALTHCHECK --interval=15s --timeout=10s CMD ["lockstep", "status"]
# The container's own loopback cannot be published. There is no authentication, so publish the port
# on the host's loopback only.
CMD ["lockstepd", "--listen", "0.0.0.0:7557"]
