# Sayso with PostgreSQL. It needs sayso.yml, tools.py and .env beside this file: see docs/guides/deployment.md.
name: sayso

services:
  sayso:
    build: .
    init: true
    restart: unless-stopped
    # Longer than shutdown_grace (25s unless set), or a tool that is still running is killed.
    stop_grace_period: 40s
    env_file: .env
    environment:
      DATABASE_URL: postgresql://sayso@postgres/sayso
      # Outside the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Put a password of your own in .env}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - files:/app
      - {type: bind, source: ./sayso.yml, target: /app/sayso.yml, read_only: true}
      - {type: bind, source: ./tools.py, target: /app/tools.py, read_only: true}
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sayso
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password of your own in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that creates the database at first start listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sayso]
      interval: 2s
      retries: 30

volumes:
  database:
  files:
