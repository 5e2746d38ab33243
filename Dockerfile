# The image holds what "make dist" puts in its archive. docs/install.md says how to run it.
FROM node:22-bookworm-slim AS node

FROM golang:1.26-bookworm AS build
COPY --from=node /usr/local /opt/node
ENV PATH=/opt/node/bin:$PATH GOFLAGS=-trimpath
WORKDIR /src
COPY go.mod go.sum package.json package-lock.json .npmrc ./
RUN go mod download && npm ci
COPY . .
RUN make dist && mkdir /out && tar -xzf dist/stepwell-*.tar.gz --strip-components 1 -C /out

FROM debian:bookworm-slim
# The certificates are for models, tools and webhooks, and curl is for the health check.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin stepwell \
    && install -d -o stepwell -g stepwell -m 700 /data
COPY --from=build /out /opt/stepwell
ENV PATH=/opt/stepwell:$PATH STEPWELL_ADDR=0.0.0.0:8420 STEPWELL_DATA=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8420
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:8420/readyz"]
ENTRYPOINT ["stepwell"]
CMD ["serve"]
