# Two replicas on PostgreSQL, behind one address: http://localhost:4790
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)
#   docker compose up --build --detach
#   docker compose exec gate countersign sign-in operator
services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: gate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, gate]
      interval: 2s
      retries: 30

  gate:
    build: { context: ../.., dockerfile: Containerfile }
    deploy: { replicas: 2 }
    restart: unless-stopped
    environment:
      COUNTERSIGN_CONFIG: /etc/countersign.yaml
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - ./countersign.yaml:/etc/countersign.yaml:ro
      - keys:/var/lib/countersign
    depends_on:
      database: { condition: service_healthy }

  balancer:
    image: caddy:2
    command: [caddy, run, --config, /etc/Caddyfile]
    volumes: [./Caddyfile:/etc/Caddyfile:ro]
    ports: ["127.0.0.1:4790:4790"]
    depends_on: [gate]

volumes:
  database:
  keys:
