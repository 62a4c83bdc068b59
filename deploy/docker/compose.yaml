# Every server role on one host, to try them out: one broker, no TLS, and ports on loopback only.
# Set KAFKA_PASSWORD, KAFKA_HOST_PASSWORD and CONSOLE_TOKEN, each to random letters and digits.
name: chunkwatch

# The broker's login to itself, and the one account that the other containers use.
x-login: &login >-
  org.apache.kafka.common.security.plain.PlainLoginModule required
  username="chunkwatch" password="${KAFKA_PASSWORD:?set it to random letters and digits}"
  user_chunkwatch="${KAFKA_PASSWORD:?}";

x-role: &role
  image: chunkwatch
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  restart: unless-stopped
  environment:
    CHUNKWATCH_KAFKA_CONFIG: /client.properties
  configs:
    - client.properties
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.4.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:SASL_PLAINTEXT,INSIDE:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_SASL_MECHANISM_CONTROLLER_PROTOCOL: PLAIN
      # The host's users can reach a container's own address, so every listener asks for a password.
      KAFKA_LISTENER_NAME_INSIDE_PLAIN_SASL_JAAS_CONFIG: *login
      KAFKA_LISTENER_NAME_CONTROLLER_PLAIN_SASL_JAAS_CONFIG: *login
      KAFKA_LISTENER_NAME_HOST_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        user_host="${KAFKA_HOST_PASSWORD:?set it to random letters and digits}";
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    configs:
      - client.properties
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --command-config /client.properties --list
      interval: 30s
      start_period: 2m
      start_interval: 3s

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    ports:
      - 127.0.0.1:8081:8081
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: SASL_PLAINTEXT://kafka:19092
      SCHEMA_REGISTRY_KAFKASTORE_SECURITY_PROTOCOL: SASL_PLAINTEXT
      SCHEMA_REGISTRY_KAFKASTORE_SASL_MECHANISM: PLAIN
      SCHEMA_REGISTRY_KAFKASTORE_SASL_JAAS_CONFIG: *login
    depends_on:
      kafka:
        condition: service_healthy

  monitor:
    <<: *role
    hostname: monitor
    command: monitor --http-host 0.0.0.0 --http-port 9401
    volumes:
      - monitor:/var/lib/chunkwatch

  revalidator:
    <<: *role
    hostname: revalidator
    command: revalidator --http-host 0.0.0.0 --http-port 9402
    volumes:
      - ${SHARED:-/scratch}:${SHARED:-/scratch}:ro

  notifier:
    <<: *role
    command: >-
      notifier --http-host 0.0.0.0 --http-port 9403
      --set notify.archive.type=jsonl --set notify.archive.file=/var/lib/chunkwatch/alerts.jsonl
    volumes:
      - notifier:/var/lib/chunkwatch

  console:
    <<: *role
    command: console --http-host 0.0.0.0 --http-port 9400 --token-file /run/secrets/console-token
    ports:
      - 127.0.0.1:9400:9400
    secrets:
      - source: console-token
        uid: "990"
        mode: 0400

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ../prometheus:/etc/prometheus:ro
    secrets:
      - console-token

  grafana:
    image: grafana/grafana:12.1.0
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboard.json:/var/lib/grafana/dashboards/chunkwatch.json:ro

configs:
  client.properties:
    content: |
      bootstrap.servers=kafka:19092
      security.protocol=SASL_PLAINTEXT
      sasl.mechanism=PLAIN
      sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
        username="chunkwatch" password="${KAFKA_PASSWORD:?}";
      schema.registry.url=http://registry:8081

secrets:
  console-token:
    environment: CONSOLE_TOKEN

volumes:
  kafka:
  monitor:
  notifier:
