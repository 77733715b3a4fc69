# Longshore with its own PostgreSQL and RabbitMQ, on one machine. See docs/deployment.md.
name: longshore

# Docker's default keeps a log for ever. This driver rotates it.
x-logging: &logging {driver: local}

x-longshore: &longshore
  image: longshore:0.1.0
  pull_policy: never
  init: true
  logging: *logging
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-role: &role
  <<: *longshore
  restart: unless-stopped
  # Longer than LONGSHORE_DRAIN_TIMEOUT.
  stop_grace_period: 35s
  depends_on:
    migrate: {condition: service_completed_successfully}
    rabbitmq: {condition: service_healthy}

x-database: &database
  LONGSHORE_DATABASE_URL: postgresql://longshore:${DATABASE_PASSWORD:?run deploy/compose/make-secrets}@postgres:5432/app

x-settings: &settings
  <<: *database
  LONGSHORE_AMQP_URL: amqp://longshore:${RABBITMQ_PASSWORD:?run deploy/compose/make-secrets}@rabbitmq:5672/%2f
  LONGSHORE_DRAIN_TIMEOUT: 25s

services:
  postgres:
    image: postgres:18
    command: [postgres, -c, max_connections=200, -c, shared_buffers=256MB, -c, max_wal_size=4GB]
    restart: unless-stopped
    logging: *logging
    stop_grace_period: 60s
    shm_size: 256m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/compose/make-secrets}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?run deploy/compose/make-secrets}
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes:
      - postgres:/var/lib/postgresql
      - ./database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    healthcheck:
      # Over TCP, as the server that runs database.sql listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      start_period: 60s

  rabbitmq:
    image: rabbitmq:4
    # Its data is kept under its host's name.
    hostname: rabbitmq
    # A health check run as root could leave a cookie that the server cannot read.
    user: rabbitmq
    restart: unless-stopped
    logging: *logging
    environment:
      RABBITMQ_DEFAULT_USER: longshore
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?run deploy/compose/make-secrets}
    ports: ["127.0.0.1:${RABBITMQ_PORT:-5672}:5672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      test: [CMD, rabbitmq-diagnostics, --quiet, check_port_listener, "5672"]
      interval: 10s
      start_period: 60s

  migrate:
    <<: *longshore
    # The one service that builds the image; the others wait for it.
    build: {context: ../.., dockerfile: deploy/image/Dockerfile}
    command: [migrate]
    environment: *database
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  # /tmp is a volume, as a tmpfs would keep a whole workbook in memory.
  ingest:
    <<: *role
    command: [serve, --role, ingest]
    environment:
      <<: *settings
      LONGSHORE_STORE_URL: file:///var/lib/longshore
      LONGSHORE_ADMIN_TOKEN: ${ADMIN_TOKEN:?run deploy/compose/make-secrets}
    ports: ["127.0.0.1:${HTTP_PORT:-7480}:7480"]
    volumes: ["originals:/var/lib/longshore", /tmp]

  coordinator:
    <<: *role
    command: [serve, --role, coordinator]
    environment:
      <<: *settings
      LONGSHORE_STORE_URL: file:///var/lib/longshore
    volumes: ["originals:/var/lib/longshore", /tmp]

  consumer:
    <<: *role
    command: [serve, --role, consumer]
    environment:
      <<: *settings
      LONGSHORE_CONCURRENCY: "4"
    volumes: [/tmp]
    deploy: {replicas: 2}

volumes:
  originals:
  postgres:
  rabbitmq:
