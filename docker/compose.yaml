# docs/containers.md says how to start this. Every port is published on the host's loopback alone.
x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-pipeline: &pipeline
  <<: *service
  build: { context: .., dockerfile: docker/Dockerfile, target: pipeline }

x-database: &database
  PGPASSWORD: ${CXREPORT_DATABASE_PASSWORD:?put a password in docker/.env}

x-after-prepare: &after-prepare
  prepare: { condition: service_completed_successfully }
  postgres: { condition: service_healthy }

services:
  prepare:
    <<: *pipeline
    restart: "no"
    network_mode: none
    command:
      - python
      - /opt/docker/prepare.py
      - /metrics-key/key
      - data.path=[/export]
      - monitor.database=postgresql://cxreport@postgres/cxreport
      - serve.behind_tls_proxy=true # other machines reach the port only through a proxy on the host
    volumes: ["workspace:/workspace", "metrics-key:/metrics-key"]
    healthcheck: { disable: true }

  serving:
    <<: *service
    build: { context: .., dockerfile: docker/Dockerfile, target: serving }
    environment:
      <<: *database
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    volumes: ["workspace:/workspace"]
    ports: ["127.0.0.1:8080:8080"]
    stop_grace_period: 15s
    depends_on: *after-prepare

  worker:
    <<: *pipeline
    environment:
      <<: *database
      CXREPORT_WEBHOOK: ${CXREPORT_WEBHOOK:-}
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: &login cxreport:${CXREPORT_PREFECT_PASSWORD:?put a password in docker/.env}
    volumes:
      - workspace:/workspace
      - type: bind
        source: ${CXREPORT_EXPORT:?put the folder of the export in docker/.env}
        target: /export
        read_only: true
    shm_size: 2gb # for torch's data loaders
    stop_grace_period: 15s
    depends_on:
      <<: *after-prepare
      prefect: { condition: service_healthy }

  prefect:
    <<: *pipeline
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      <<: *database
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://cxreport@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: *login
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/prefect-ui
    ports: ["127.0.0.1:4200:4200"]
    healthcheck:
      test: [CMD, python, /opt/docker/healthy.py, "4200", /api/health]
      start_period: 2m
    depends_on:
      postgres: { condition: service_healthy }

  dashboard:
    <<: *pipeline
    command: [cxreport, dashboard, --host, 0.0.0.0, --port, "8000", --behind-proxy]
    environment: *database
    volumes: ["workspace:/workspace"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, /opt/docker/healthy.py, "8000", /api/version]
      start_period: 2m
    depends_on: *after-prepare

  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password in docker/.env}
      CXREPORT_DATABASE_PASSWORD: ${CXREPORT_DATABASE_PASSWORD:?put a password in docker/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, on which the server that runs databases.sql does not listen yet.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      start_period: 1m

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    volumes:
      - prometheus:/prometheus
      - metrics-key:/metrics-key:ro
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
    ports: ["127.0.0.1:9090:9090"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/healthy"]
    depends_on:
      prepare: { condition: service_completed_successfully }

volumes:
  workspace:
  metrics-key:
  postgres:
  prometheus:
