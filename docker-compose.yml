# The four secrets come from a .env file beside this one. docs/docker.md shows how to make it.
name: coawilda

services:
  coawilda:
    build: .
    restart: unless-stopped
    stop_grace_period: 2m # to drain, and to write the last snapshot
    environment:
      COAWILDA_REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/docker.md}@redis:6379
      COAWILDA_READ_KEY: ${COAWILDA_READ_KEY:?see docs/docker.md}
      COAWILDA_WRITE_KEY: ${COAWILDA_WRITE_KEY:?see docs/docker.md}
    ports:
      - 127.0.0.1:8000:8000
    cap_drop: [ALL]
    depends_on:
      redis:
        condition: service_healthy

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, /etc/redis.conf]
    configs:
      - source: redis
        target: /etc/redis.conf
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/docker.md}
    volumes:
      - redis:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 5s
      start_period: 5m

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets:
      - source: read_key
        target: /etc/prometheus/read_key
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/docker.md}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/coawilda.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports:
      - 127.0.0.1:3000:3000

configs:
  redis:
    content: |
      requirepass "${REDIS_PASSWORD:?see docs/docker.md}"
      appendonly yes
      appendfsync always
      maxmemory-policy noeviction

secrets:
  read_key:
    environment: COAWILDA_READ_KEY

volumes:
  redis:
  prometheus:
  grafana:
