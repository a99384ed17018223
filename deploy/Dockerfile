# Build the two images from the repository's root:
#   docker build -f deploy/Dockerfile --target crawlsight -t crawlsight:0.1.0 .
#   docker build -f deploy/Dockerfile --target renderer -t crawlsight-renderer:0.1.0 .

FROM golang:1.26-bookworm AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -tags disable_grpc_modules -trimpath -ldflags=-s -o /crawlsight ./cmd/crawlsight

# A scratch image would not work: the binary needs the C library's dynamic loader, to open the embedded database.
FROM debian:bookworm-slim AS base
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*

# Chromium leaves orphaned processes, so this image needs an init process to reap them.
FROM base AS renderer
RUN apt-get update && apt-get install -y --no-install-recommends chromium-headless-shell tini && rm -rf /var/lib/apt/lists/*
COPY --from=build /crawlsight /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["tini", "--", "crawlsight"]

FROM base AS crawlsight
COPY --from=build /crawlsight /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["crawlsight"]
