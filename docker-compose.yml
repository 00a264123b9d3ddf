# `make up` adds the secrets to .env and starts all of this. See docs/server.md.
name: leafset

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-leafset: &leafset
  <<: *container
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  stop_grace_period: 30s
  env_file:
    - path: .env
      required: false
  # The containers below, unless .env names other servers.
  environment:
    LEAFSET_DATABASE_URL: ${LEAFSET_DATABASE_URL:-postgresql://leafset:${LEAFSET_POSTGRES_PASSWORD:?run make up}@postgres/leafset}
    LEAFSET_REDIS_URL: ${LEAFSET_REDIS_URL:-redis://:${LEAFSET_REDIS_PASSWORD:?run make up}@redis/0}
    LEAFSET_S3_ENDPOINT: ${LEAFSET_S3_ENDPOINT:-http://storage:9000}
    LEAFSET_S3_ACCESS_KEY: ${LEAFSET_S3_ACCESS_KEY:-leafset}
    LEAFSET_S3_SECRET_KEY: ${LEAFSET_S3_SECRET_KEY:?run make up}
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-worker: &worker
  <<: *leafset
  healthcheck:
    test: ["CMD-SHELL", "find /tmp/alive -mmin -1 | grep -q ."]
    interval: 5s
    # The features worker downloads the encoder when it first starts.
    start_period: 10m

services:
  gateway:
    <<: *leafset
    command: [gateway, --host, 0.0.0.0]
    ports: ["${LEAFSET_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8000); c.request("GET", "/healthz"); assert c.getresponse().status == 200
      interval: 5s
      timeout: 5s
      start_period: 1m

  ingestion:
    <<: *worker
    command: [worker, ingestion, --heartbeat-file, /tmp/alive]

  features:
    <<: *worker
    command: [worker, features, --heartbeat-file, /tmp/alive]
    volumes: ["encoder:/var/cache/leafset"]

  inference:
    <<: *worker
    command: [worker, inference, --heartbeat-file, /tmp/alive]

  aggregation:
    <<: *worker
    command: [worker, aggregation, --heartbeat-file, /tmp/alive]

  # Optional: without it, trainings wait and everything else works.
  training:
    <<: *worker
    command: [worker, training, --heartbeat-file, /tmp/alive]
    volumes: ["encoder:/var/cache/leafset"]
    # A low priority counts only inside a container. This makes it yield to the others too.
    cpu_shares: 32

  migrate:
    <<: *leafset
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      storage: {condition: service_healthy}

  postgres:
    <<: *container
    image: postgres:17-alpine
    user: postgres
    command: [postgres, -c, max_connections=200]
    shm_size: 256m
    environment:
      POSTGRES_USER: leafset
      POSTGRES_PASSWORD: ${LEAFSET_POSTGRES_PASSWORD:?run make up}
    volumes: ["records:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: the server that initialises a new volume listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, leafset]
      interval: 2s
      start_period: 1m

  # No volume: whatever Redis loses, the sweeper sends again from PostgreSQL.
  redis:
    <<: *container
    image: redis:7.4-alpine
    user: redis
    command:
      - redis-server
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${LEAFSET_REDIS_PASSWORD:?run make up}
    environment:
      REDISCLI_AUTH: ${LEAFSET_REDIS_PASSWORD:?run make up}
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 30s

  storage:
    <<: *container
    image: ${LEAFSET_S3_IMAGE:-pgsty/silo:RELEASE.2026-11-12T00-00-00Z}
    user: "10001:10001"
    command: [server, /data]
    environment:
      HOME: /tmp
      MINIO_ROOT_USER: ${LEAFSET_S3_ACCESS_KEY:-leafset}
      MINIO_ROOT_PASSWORD: ${LEAFSET_S3_SECRET_KEY:?run make up}
      MINIO_BROWSER: "off"
      MINIO_CALLHOME_ENABLE: "off"
      MINIO_UPDATE: "off"
    volumes: ["blobs:/data"]
    depends_on:
      storage-owner: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      timeout: 5s
      start_period: 1m

  # A new volume belongs to root, and the object store does not run as root.
  storage-owner:
    image: postgres:17-alpine
    entrypoint: [chown, "10001:10001", /data]
    network_mode: none
    volumes: ["blobs:/data"]

volumes:
  records:
  blobs:
  encoder:
