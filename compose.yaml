# Servers to develop against, for those who prefer Docker to `npm run services up`.
# They have no TLS and no real passwords, so their ports are open on the loopback address only.
#
#   docker compose up --wait
#
# From this machine:
#   KAFKA_BROKERS=127.0.0.1:9092
#   MONGODB_URL=mongodb://127.0.0.1:27017/millrace?directConnection=true
#   POSTGRES_URL=postgres://millrace:millrace@127.0.0.1:5432/millrace
#   MYSQL_URL=mysql://root:millrace@127.0.0.1:3306/millrace
# From a container on the network millrace_default: kafka:19092, mongodb:27017, postgres:5432, mysql:3306.

name: millrace

x-patience: &patience
  interval: 5s
  timeout: 20s
  retries: 30

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A client is sent on to the advertised address, which differs outside and inside the network.
      KAFKA_LISTENERS: OUTSIDE://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: OUTSIDE://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: OUTSIDE:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]

  mongodb:
    image: mongo:8
    command: [--replSet, rs0, --bind_ip_all, --wiredTigerCacheSizeGB, "1"]
    ports: ["127.0.0.1:27017:27017"]
    volumes: ["mongodb:/data/db"]
    ulimits: { nofile: 65536 }
    healthcheck:
      <<: *patience
      # The first check makes the replica set, which transactions and change streams need.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - |
          if (!db.hello().setName) rs.initiate({ _id: 'rs0', members: [{ _id: 0, host: 'mongodb:27017' }] });
          quit(db.hello().isWritablePrimary ? 0 : 1);

  postgres:
    image: postgres:18
    command: [-c, wal_level=logical]
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    environment:
      POSTGRES_USER: millrace
      POSTGRES_PASSWORD: millrace
      POSTGRES_DB: millrace
    healthcheck:
      <<: *patience
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, millrace]

  mysql:
    image: mariadb:10.11
    command:
      - --server-id=1
      - --log-bin=binlog
      - --binlog-format=ROW
      - --binlog-row-image=FULL
      - --binlog-row-metadata=FULL
    ports: ["127.0.0.1:3306:3306"]
    volumes: ["mysql:/var/lib/mysql"]
    environment:
      MARIADB_ROOT_PASSWORD: millrace
      MARIADB_DATABASE: millrace
    healthcheck:
      <<: *patience
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]

volumes:
  kafka:
  mongodb:
  postgres:
  mysql:
