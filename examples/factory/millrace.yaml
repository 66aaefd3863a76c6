# yaml-language-server: $schema=../../millrace.schema.json

# Sensors on a factory's machines report over MQTT. Every reading is kept, and each machine's latest is joined to it.
mqtt:
  port: 1883
  publish:
    # A display that subscribes gets every machine's state at once, and then each change.
    display: { from: machine_state, topic: "machines/{id}/state", retain: true }

tables:
  readings:
    topics: ["plant/{machine}/temp"]
    fields: { celsius: double }
    steps:
      - javascript: ./celsius.js
    retention: 90d
    to: readings
    key: machine

streams:
  machines: { key: id }

views:
  machine_state:
    from: machines
    join:
      # A reading that the script could not make sense of is no temperature.
      reading: { from: readings, on: { machine: id }, where: { error: false }, one: true }

connections:
  warehouse: { type: sqlite, path: ./.millrace/warehouse.db }

deliveries:
  machine-rows:
    from: machine_state
    connection: warehouse
    table: machines
    method: upsert
    columns: { name: name, hall: hall, celsius: reading.celsius, measured_at: reading.create_ts }
