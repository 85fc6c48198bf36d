# PostgreSQL, two replicas and a proxy. docs/postgresql.md has the steps.
name: memreuse-replicas

x-replica: &replica
  image: memreuse
  environment:
    MEMREUSE_DB: postgresql://memreuse@database/memreuse
    PGPASSWORD: ${MEMREUSE_DB_PASSWORD:?choose a password for the database}
    TMPDIR: /var/lib/memreuse  # The image's volume. Slow downloads wait there; /tmp is memory.
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 1m
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL
  security_opt:
    - no-new-privileges:true

services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: memreuse
      POSTGRES_PASSWORD: ${MEMREUSE_DB_PASSWORD:?choose a password for the database}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is off while the image sets a new database up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=memreuse]
      interval: 2s
      retries: 30
    restart: unless-stopped

  replica1:
    <<: *replica
    build:
      context: ../..
      dockerfile: docker/Dockerfile

  replica2:
    <<: *replica
    pull_policy: never

  proxy:
    image: haproxy:2.6
    ports:
      - "${MEMREUSE_PUBLISH:-8080}:8080"
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    restart: unless-stopped

volumes:
  data:
