# Everything on one machine. docs/operations.md says how to make .env, secrets/ and data/.
name: taskloom

x-confined: &confined
  # Compose mounts a secret with its owner and mode, so only that user can read it.
  user: ${OWNER:?Set it in .env to the UID:GID that owns secrets/ and data/}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s
  logging: {driver: local}

x-environment: &environment
  TASKLOOM_SECRETS_DIR: /run/secrets
  TASKLOOM_CA_FILE: /run/secrets/ca.crt
  PGSSLMODE: verify-full
  PGSSLROOTCERT: /run/secrets/ca.crt

x-taskloom: &taskloom
  <<: *confined
  image: taskloom:0.1.0
  pull_policy: never
  environment: *environment
  secrets: [ca.crt, taskloom_database_url, taskloom_nats_url]
  tmpfs: ["/var/lib/taskloom:mode=1777"]
  depends_on: [postgres, nats]

services:
  postgres:
    <<: *confined
    image: postgres:18
    command:
      - postgres
      - --ssl=on
      - --ssl_cert_file=/run/secrets/postgres.crt
      - --ssl_key_file=/run/secrets/postgres.key
      - --max_connections=200
      - --shared_buffers=256MB
      - --max_wal_size=2GB
      - --random_page_cost=1.1
      - --autovacuum_naptime=10s
      - --autovacuum_vacuum_scale_factor=0.05
      - --autovacuum_vacuum_cost_limit=2000
      - --log_min_error_statement=panic
    environment:
      POSTGRES_USER: taskloom
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    secrets: [postgres.crt, postgres.key, postgres_password]
    volumes: ["./data/postgres:/var/lib/postgresql"]
    tmpfs: ["/tmp", "/var/run/postgresql:mode=1777"]
    healthcheck:
      # By TCP, which stays closed while the image creates the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=taskloom]
      interval: 5s
      start_period: 60s
    shm_size: 256mb
    # For `taskloom backup`.
    ports: ["127.0.0.1:7432:5432"]

  nats:
    <<: *confined
    image: nats:2.15.1
    command: [--config, /etc/nats/nats.conf]
    environment: {NATS_CERT: /run/secrets/nats.crt, NATS_KEY: /run/secrets/nats.key}
    secrets: [nats.crt, nats.key, {source: accounts.conf, target: /etc/nats/accounts.conf}]
    volumes: ["./nats/nats.conf:/etc/nats/nats.conf:ro", "./data/nats:/var/lib/nats"]
    ulimits: {nofile: 65536}
    ports: ["${LISTEN:-127.0.0.1}:4222:4222"]

  writer:
    <<: *taskloom
    command: [serve, writer]
    deploy: {replicas: 2}

  reader:
    <<: *taskloom
    command: [serve, auth, reader]
    secrets:
      - ca.crt
      - taskloom_database_url
      - taskloom_nats_url
      - taskloom_nats_system_url
      - taskloom_nats_issuer_seed

  background:
    <<: *taskloom
    command: [serve, resolver, projector, clock]

  gateway:
    <<: *taskloom
    command: [serve, gateway]
    environment:
      <<: *environment
      TASKLOOM_TLS_CERT_FILE: /run/secrets/gateway.crt
      TASKLOOM_TLS_KEY_FILE: /run/secrets/gateway.key
      TASKLOOM_ALLOWED_HOSTS: ${PUBLIC_NAME:-localhost}
      TASKLOOM_PUBLIC_NATS_URL: tls://${PUBLIC_NAME:-localhost}:4222
    secrets: [ca.crt, taskloom_database_url, taskloom_nats_url, gateway.crt, gateway.key]
    ulimits: {nofile: 65536}
    ports: ["${LISTEN:-127.0.0.1}:7420:7420"]

secrets:
  accounts.conf: {file: secrets/accounts.conf}
  ca.crt: {file: secrets/ca.crt}
  gateway.crt: {file: secrets/gateway.crt}
  gateway.key: {file: secrets/gateway.key}
  nats.crt: {file: secrets/nats.crt}
  nats.key: {file: secrets/nats.key}
  postgres.crt: {file: secrets/postgres.crt}
  postgres.key: {file: secrets/postgres.key}
  postgres_password: {file: secrets/postgres_password}
  taskloom_database_url: {file: secrets/taskloom_database_url}
  taskloom_nats_issuer_seed: {file: secrets/taskloom_nats_issuer_seed}
  taskloom_nats_system_url: {file: secrets/taskloom_nats_system_url}
  taskloom_nats_url: {file: secrets/taskloom_nats_url}
