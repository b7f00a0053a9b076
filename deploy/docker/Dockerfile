# From the repository's root, with BuildKit:
#   docker build -f deploy/docker/Dockerfile -t sightd .
#   docker build -f deploy/docker/Dockerfile -t sightd:cpu --build-arg FLAVOUR=cpu .
ARG FLAVOUR=cuda

FROM nvidia/cuda:13.0.1-devel-ubuntu24.04 AS build-cuda
FROM nvidia/cuda:13.0.1-runtime-ubuntu24.04 AS run-cuda
# The hardware JPEG decoder is in the driver's video part.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
FROM debian:12-slim AS build-cpu
FROM debian:12-slim AS run-cpu

# hadolint ignore=DL3006
FROM build-${FLAVOUR} AS build
WORKDIR /source
COPY deploy/install-packages deploy/
COPY deploy/packages deploy/packages
RUN deploy/install-packages deploy/packages/*.build deploy/packages/*.deb-build
COPY . .
RUN make deb

# hadolint ignore=DL3006
FROM run-${FLAVOUR}
# hadolint ignore=DL3008
RUN --mount=from=build,source=/source/build,target=/built \
    useradd --system --uid 999 --user-group --home-dir /data sightd \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /built/sightd_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o sightd -g sightd -m 700 /data
COPY deploy/docker/entrypoint /usr/local/bin/entrypoint
ENV SIGHTD_HOST=0.0.0.0 SIGHTD_DATA_DIR=/data
USER 999
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["sh", "-c", "curl -fsk http${SIGHTD_TLS_KEY:+s}://127.0.0.1:${SIGHTD_PORT:-8080}/health/ready"]
ENTRYPOINT ["entrypoint"]
