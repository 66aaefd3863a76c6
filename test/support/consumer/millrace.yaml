streams:
  cafes: { key: id }
  orders: { key: id }

views:
  regulars:
    from: cafes
    join:
      orders: { on: { cafeId: id } }

processors:
  label: { from: regulars, to: labels, script: ./label.ts, caches: { seen: { type: durable } } }
