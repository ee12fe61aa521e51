# Redis, two workers, the dashboard, Prometheus and Grafana, on one machine:
#     docker compose --file deploy/compose.yaml up --build
#     docker compose --file deploy/compose.yaml exec worker holdfast add mail --data '{"to":"a@example.com"}'
# The dashboard prints its link. Grafana is on port 3000, and Prometheus on 9090.
name: holdfast

x-holdfast: &holdfast
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    HOLDFAST_STORE: redis://redis
  depends_on:
    redis: {condition: service_healthy}
  init: true
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 45s

services:
  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 2s}
    restart: unless-stopped

  worker:
    <<: *holdfast
    # Put your own command in place of cat.
    command: [work, mail, --jobs=8, "--listen=0.0.0.0:9464", --log-format=json, --, cat]
    deploy: {replicas: 2}

  dashboard:
    <<: *holdfast
    command: [serve, "--listen=0.0.0.0:7411", "--public-url=http://localhost:7411", "--metrics=0.0.0.0:9464"]
    ports: ["127.0.0.1:7411:7411"]

  prometheus:
    image: prom/prometheus:v2.53.0
    volumes: ["./prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:11.1.0
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  redis:
