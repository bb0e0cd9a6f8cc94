# BASE is only built in. It must be Debian 12.
ARG BASE=debian:12-slim
FROM ${BASE} AS build

# The upgrade matters: the base's own libc ends up inside the binary.
RUN export DEBIAN_FRONTEND=noninteractive \
    && apt-get update \
    && apt-get upgrade --yes \
    && apt-get install --yes --no-install-recommends \
        ca-certificates cmake dpkg-dev gcc libc6-dev libcrypt-dev libevent-dev libexpat1-dev libpcre2-dev \
        libssl-dev libutf8proc-dev libyaml-dev ninja-build pkgconf tzdata \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN /src/scripts/build-static /out && /src/scripts/assemble-image /out /image

FROM scratch
LABEL org.opencontainers.image.title="keyferry" \
    org.opencontainers.image.description="Keeps Kubernetes Secrets in step with secret managers" \
    org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /image /
# malloc's cache for each thread only makes the resident size creep up. No call turns it off.
ENV GLIBC_TUNABLES=glibc.malloc.tcache_count=0
USER 65532:65532
EXPOSE 8080 8082
ENTRYPOINT ["/usr/bin/keyferry"]
