import type { FileFormat } from '../../storage/sqlite/schema.ts'
import { BROKER_SCHEMA } from '../mqtt/schema.ts'
import { STEPS_SCHEMA } from '../steps/schema.ts'

// Names that begin with "_" are private: SQL from users cannot read them.
const SCHEMA = `
  -- One row. "revision" changes with the catalog, and "changeid" counts the transactions that wrote records.
  CREATE TABLE _file (id TEXT NOT NULL, revision TEXT NOT NULL, changeid INTEGER NOT NULL);
  INSERT INTO _file VALUES (lower(hex(randomblob(16))), '', 0);
  CREATE TABLE _tables (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE COLLATE NOCASE, definition TEXT NOT NULL
  );
  -- "last_id" outlasts retention, so that no id is used twice. The counts are of the records that are there now.
  CREATE TABLE _tallies (
    table_id INTEGER PRIMARY KEY REFERENCES _tables ON DELETE CASCADE,
    last_id INTEGER NOT NULL DEFAULT 0, records INTEGER NOT NULL DEFAULT 0, errors INTEGER NOT NULL DEFAULT 0
  );
  CREATE TABLE _bindings (
    topic TEXT PRIMARY KEY, table_id INTEGER NOT NULL REFERENCES _tables ON DELETE CASCADE, settings TEXT NOT NULL
  );
  -- Has a row only within a transaction of retention or of a rerun. The tables' triggers look here.
  CREATE TABLE _unlocked (purpose TEXT NOT NULL);
  -- Records that did not come through the broker, and that it has yet to hand to subscribers.
  CREATE TABLE _outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, table_id INTEGER NOT NULL, record_id INTEGER NOT NULL,
    topic TEXT NOT NULL, output TEXT NOT NULL
  );
  CREATE TABLE mqtt_topic (id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL UNIQUE, create_ts TEXT NOT NULL);
  CREATE TABLE mqtt_client (
    id INTEGER PRIMARY KEY AUTOINCREMENT, client_id TEXT NOT NULL UNIQUE, create_ts TEXT NOT NULL,
    username TEXT, address TEXT, protocol TEXT, connected INTEGER NOT NULL DEFAULT 0, connect_ts TEXT, disconnect_ts TEXT
  );
  -- The tables that may have records of a topic or a client, so that one without any is found quickly.
  CREATE TABLE _mentions (
    register TEXT NOT NULL, entry_id INTEGER NOT NULL, table_id INTEGER NOT NULL, PRIMARY KEY (register, entry_id, table_id)
  ) WITHOUT ROWID;
`

/** The version covers these tables, those of the broker and the steps, definitions, and the form of cells. */
export const TABLES_FORMAT: FileFormat = {
  /** "MilT" */
  applicationId: 0x4d696c54,
  version: 1,
  schema: SCHEMA + BROKER_SCHEMA + STEPS_SCHEMA,
}
