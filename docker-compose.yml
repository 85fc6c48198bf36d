# docker compose up --build, then create the first token:
#   docker compose exec memreuse memreuse token create --project '*' --scope admin
services:
  memreuse:
    build:
      context: .
      dockerfile: docker/Dockerfile
    image: memreuse
    pull_policy: build
    ports:
      - "${MEMREUSE_PUBLISH:-8080}:8080"
    environment:
      TMPDIR: /var/lib/memreuse  # Slow downloads wait there; /tmp below is memory.
    volumes:
      - data:/var/lib/memreuse
    restart: unless-stopped
    stop_grace_period: 1m
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:
