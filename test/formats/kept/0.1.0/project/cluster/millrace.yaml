# What MongoDB and Kafka keep in forms of their own. The values in other features' rows are as in the embedded store.
log: { type: kafka, brokers: "${KAFKA_BROKERS}", topicPrefix: "${TOPIC_PREFIX}", partitions: 2 }
store: { type: mongodb, url: "${MONGODB_URL}", database: "${DATABASE}" }

streams:
  customers: { key: id }
  orders: { key: id, variation: version, fields: { total: decimal } }

processors:
  number: { from: orders, to: numbered, script: ../number.js, caches: { counts: { type: durable } } }

views:
  people:
    from: customers
    outsideReaders: true
    join:
      latest: { from: orders, on: { customerId: id }, orderBy: { id: desc }, limit: 2, pluck: id }
      spending: { from: orders, on: { customerId: id }, aggregate: { n: count, spent: { sum: total } } }
    indexes: [tier, latest]
