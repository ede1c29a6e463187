# refgame with PostgreSQL behind an HTTPS proxy. See docs/deploying.md.
name: refgame

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: refgame
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD into .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "refgame"]
      interval: 3s
      retries: 20

  app:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 20s
    command: ["refgame", "serve", "--host", "0.0.0.0", "--workers", "${REFGAME_WORKERS:-1}"]
    environment:
      DATABASE_URL: postgresql://refgame@database/refgame
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put a long random POSTGRES_PASSWORD into .env}
      REFGAME_PASSWORD: ${REFGAME_PASSWORD:?Put the experimenter's REFGAME_PASSWORD into .env}
      REFGAME_PUBLIC_URL: https://${REFGAME_DOMAIN:-localhost}
      REFGAME_JSON_LOGS: "true"
      # The app publishes no port, so only the proxy can reach it.
      REFGAME_TRUSTED_PROXIES: "*"
    depends_on:
      database:
        condition: service_healthy

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    volumes:
      - certificates:/data
    depends_on: [app]

configs:
  caddyfile:
    content: |
      {
        log {
          # An error's record of the request would hold a recruitment id and an IP address.
          format filter {
            wrap json
            fields {
              request delete
            }
          }
        }
      }
      ${REFGAME_DOMAIN:-localhost} {
        reverse_proxy app:8000 {
          lb_try_duration 15s
        }
      }

volumes:
  database:
  certificates:
