# One container and a volume: docker compose -f deploy/compose.yaml up
name: analogizer

services:
  analogizer:
    build: ..
    image: analogizer
    pull_policy: build
    init: true
    restart: unless-stopped
    ports:
      - 127.0.0.1:8000:8000
    environment:
      # With no API key, the first start makes one and keeps it in /data/api-key.
      ANALOGIZER_API_KEY: ${ANALOGIZER_API_KEY:-}
      ANALOGIZER_PREDICT_KEY: ${ANALOGIZER_PREDICT_KEY:-}
    volumes:
      - data:/data

volumes:
  data:
