# Audits the sites in k8s/base/sites.yaml on their schedules, on one machine. The dashboard is at 127.0.0.1:8080.
#   export PASSWORD=p$(openssl rand -hex 16) TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
name: crawlsight

x-crawlsight: &crawlsight
  build: { context: .., dockerfile: deploy/Dockerfile, target: crawlsight }
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 40s
  environment: &environment
    CRAWLSIGHT_NATS: nats://crawlsight:${PASSWORD:?set PASSWORD}@nats:4222
    CRAWLSIGHT_CLICKHOUSE: http://crawlsight:${PASSWORD}@clickhouse:8123/crawlsight
    CRAWLSIGHT_LISTEN: ":9090"

services:
  console:
    <<: *crawlsight
    command: [serve, /etc/crawlsight/sites.yaml, --no-workers]
    volumes: [./k8s/base/sites.yaml:/etc/crawlsight/sites.yaml:ro]
    environment:
      <<: *environment
      CRAWLSIGHT_TOKEN: ${TOKEN:?set TOKEN}
    ports: [127.0.0.1:8080:9090]

  workers:
    <<: *crawlsight
    command: [service, fetcher, robots, eligibility, uadiff, discovery, scorer]

  renderer:
    <<: *crawlsight
    build: { context: .., dockerfile: deploy/Dockerfile, target: renderer }
    command: [service, renderer]
    tmpfs: [/tmp]
    # Chromium's sandbox needs user namespaces, which the default seccomp profile forbids.
    security_opt: [seccomp=unconfined]

  watcher:
    <<: *crawlsight
    command: [service, watcher, --config, /etc/crawlsight/sites.yaml]
    volumes: [./k8s/base/sites.yaml:/etc/crawlsight/sites.yaml:ro]

  nats:
    image: nats:2.15
    restart: unless-stopped
    command: [--jetstream, --store_dir, /data, --user, crawlsight, --pass, "${PASSWORD}"]
    volumes: [nats:/data]
    ports: [127.0.0.1:4222:4222]

  clickhouse:
    image: clickhouse/clickhouse-server:25.8
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: crawlsight
      CLICKHOUSE_PASSWORD: ${PASSWORD}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./k8s/base/clickhouse.xml:/etc/clickhouse-server/config.d/crawlsight.xml:ro
    ports: [127.0.0.1:8123:8123]

volumes:
  nats:
  clickhouse:
