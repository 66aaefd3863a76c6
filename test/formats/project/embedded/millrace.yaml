# One of each kind of stage that stores something.
server: { publicUrl: "https://shop.example.com" }

connections:
  warehouse: { type: sqlite, path: ./warehouse.db }
  mail: { type: preview }

streams:
  customers: { key: id }
  orders: { key: id, variation: version, fields: { total: decimal } }
  halls: { key: id }
  seats: { key: id }
  stock: { key: sku }
  rates: { key: id }

sources:
  stock: { type: folder, path: ./incoming, settle: 1ms }
  rates: { type: http, url: "${RATES_URL}", every: 1d }

processors:
  number: { from: orders, to: numbered, script: ../number.js, caches: { counts: { type: durable } } }
  golden: { from: customers, to: golds, where: { tier: gold } }

views:
  people:
    from: customers
    join:
      latest: { from: orders, on: { customerId: id }, orderBy: { id: desc }, limit: 2, pluck: id }
      spending: { from: orders, on: { customerId: id }, aggregate: { n: count, spent: { sum: total } } }
    indexes: [tier, latest]
  tiers: { from: customers, mode: operation-forwarding, select: [id, tier] }
  # It is left in the middle of a change that reaches every document.
  seating:
    from: seats
    join:
      hall: { from: halls, on: { id: hallId }, one: true, pluck: name }
  # It is left in the middle of a rebuild.
  cards: { from: customers, select: [id, "${CARD_FIELD}"] }

deliveries:
  copy: { from: people, connection: warehouse, table: people, method: upsert, batchWindow: 0ms }
  history: { from: numbered, connection: warehouse, table: history, method: insert, batchWindow: 0ms }

mqtt:
  port: 0
  publish:
    badges: { from: tiers, topic: "badges/{id}", retain: true }

tables:
  readings:
    topics: ["plant/{machine}/temp"]
    fields: { celsius: double }
    steps: [javascript: ../celsius.js]
    to: readings
    key: machine

journeys:
  welcome:
    entry: [{ stream: customers, where: { tier: gold } }]
    audience: { id: email }
    steps:
      hello:
        email:
          {
            connection: mail,
            from: shop@example.com,
            to: "{{ email }}",
            subject: Hello,
            text: "{{ unsubscribeUrl }}",
          }
        next: bought
      bought: { wait: { stream: orders, on: { customerId: id }, timeout: 2d }, next: rest, else: nudge }
      rest: { delay: 1d, next: thanks }
      thanks:
        email: { connection: mail, from: shop@example.com, to: "{{ email }}", subject: Thanks, text: Bye }
      nudge:
        email: { connection: mail, from: shop@example.com, to: "{{ email }}", subject: Nudge, text: Bye }
