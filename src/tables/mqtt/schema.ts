// A row refers to a record by four columns, which `StoredRef` explains. None is a foreign key: a record may go first.
const REF = 'table_id INTEGER, record_id INTEGER, topic TEXT, output TEXT'

export const BROKER_SCHEMA = `
  -- One row. "counts" is the running broker's, for commands in other processes.
  CREATE TABLE _broker (reserved INTEGER NOT NULL, counts TEXT NOT NULL);
  INSERT INTO _broker VALUES (0, '{}');
  CREATE TABLE _sessions (
    id INTEGER PRIMARY KEY, client_id TEXT NOT NULL, username TEXT, expiry_seconds INTEGER NOT NULL, left_ms INTEGER
  );
  CREATE INDEX _sessions_by_client ON _sessions (client_id);
  CREATE TABLE _subscriptions (
    session INTEGER, filter TEXT, qos INTEGER NOT NULL, no_local INTEGER NOT NULL, retain_as_published INTEGER NOT NULL,
    subscription_id INTEGER, shared_queue INTEGER, PRIMARY KEY (session, filter)
  ) WITHOUT ROWID;
  -- One without a record stands for the retained messages of the filter in "topic" that follow "after_topic".
  CREATE TABLE _entries (
    queue INTEGER, sequence INTEGER, qos INTEGER, retain INTEGER, subscription_ids TEXT, ${REF}, after_topic TEXT,
    PRIMARY KEY (queue, sequence)
  ) WITHOUT ROWID;
  CREATE TABLE _flights (
    session INTEGER, packet_id INTEGER, released INTEGER NOT NULL,
    sequence INTEGER NOT NULL, qos INTEGER NOT NULL, retain INTEGER NOT NULL, subscription_ids TEXT, ${REF},
    PRIMARY KEY (session, packet_id)
  ) WITHOUT ROWID;
  CREATE TABLE _receipts (session INTEGER, packet_id INTEGER, PRIMARY KEY (session, packet_id)) WITHOUT ROWID;
  CREATE TABLE _wills (
    id INTEGER PRIMARY KEY, client_id TEXT NOT NULL, username TEXT, delay_seconds INTEGER NOT NULL, due_ms INTEGER,
    topic TEXT NOT NULL, qos INTEGER NOT NULL, retain INTEGER NOT NULL, properties TEXT, payload BLOB NOT NULL
  );
  CREATE TABLE _retained (
    sequence INTEGER NOT NULL, table_id INTEGER, record_id INTEGER, output TEXT,
    received_ms INTEGER NOT NULL, expires_ms INTEGER,
    topic TEXT NOT NULL UNIQUE, qos INTEGER NOT NULL, retain INTEGER NOT NULL, properties TEXT, payload BLOB NOT NULL
  );
  CREATE INDEX _retained_by_record ON _retained (table_id, record_id);
  CREATE INDEX _retained_by_expiry ON _retained (expires_ms) WHERE expires_ms IS NOT NULL;
  -- How far each stage of mqtt.publish has come, written with its records.
  CREATE TABLE _publishers (name TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID;
  -- The key whose record such a stage last retained under each topic.
  CREATE TABLE _published (
    publisher TEXT, key TEXT, topic TEXT NOT NULL, PRIMARY KEY (publisher, key), UNIQUE (publisher, topic)
  ) WITHOUT ROWID;
`
