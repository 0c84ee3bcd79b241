# API replicas behind a proxy, trainers, PostgreSQL and an S3 server. See docs/containers.md.
name: analogizer-cluster

x-store-password: &store-password ${STORE_PASSWORD:?set it to a secret of letters and digits}

x-s3-access: &s3-access
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: analogizer
  AWS_SECRET_ACCESS_KEY: *store-password

x-stores: &stores
  <<: *s3-access
  ANALOGIZER_DATABASE_URL: postgresql://analogizer:${STORE_PASSWORD:-}@postgres:5432/analogizer
  ANALOGIZER_STORAGE_URL: s3://analogizer/blobs

x-analogizer: &analogizer
  build: ..
  init: true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
    bucket:
      condition: service_completed_successfully

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
    depends_on:
      api:
        condition: service_healthy

  api:
    <<: *analogizer
    command: [serve, --no-trainer]
    environment:
      <<: *stores
      ANALOGIZER_API_KEY: ${ANALOGIZER_API_KEY:?set it to the secret that the replicas share}
      ANALOGIZER_PREDICT_KEY: ${ANALOGIZER_PREDICT_KEY:-}
    networks: [default, stores]
    deploy:
      replicas: 2

  trainer:
    <<: *analogizer
    command: [trainer]
    environment: *stores
    networks: [stores]
    # A trainer has no port. The metric analogizer_trainers counts the live ones.
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=500]
    environment:
      POSTGRES_USER: analogizer
      POSTGRES_PASSWORD: *store-password
    networks: [stores]
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=analogizer]
      interval: 2s
      start_period: 60s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [weed, -logtostderr]
    # SeaweedFS's other parts ask for no key, so they stay on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.iam=false
    environment: *s3-access
    networks: [stores]
    volumes:
      - s3:/data

  # Makes the bucket, and waits until a write to it succeeds.
  bucket:
    image: curlimages/curl:8.14.1
    entrypoint: [sh, -c]
    command:
      - |
        put() {
          curl --silent --fail --max-time 5 --request PUT --data-binary "$$2" \
            --aws-sigv4 "aws:amz:$$AWS_REGION:s3" \
            --user "$$AWS_ACCESS_KEY_ID:$$AWS_SECRET_ACCESS_KEY" \
            --header "x-amz-content-sha256: UNSIGNED-PAYLOAD" "$$AWS_ENDPOINT_URL/$$1"
        }
        for attempt in $$(seq 120); do
          put analogizer ""
          put analogizer/started yes && exit 0
          sleep 1
        done
        echo "The S3 server took no write." >&2
        exit 1
    environment: *s3-access
    networks: [stores]
    depends_on: [s3]

networks:
  stores:
    internal: true

volumes:
  postgres:
  s3:
