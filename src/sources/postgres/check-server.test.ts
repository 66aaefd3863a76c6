import { expect, test } from 'vitest'
import { type ServerFacts, serverRemarks } from './check-server.ts'

const READY: ServerFacts = {
  version: 13,
  user: 'app',
  database: 'shop',
  walLevel: 'logical',
  isStandby: false,
  isRds: false,
  mayReplicate: true,
  mayPublish: true,
  deniedFunction: null,
  slotsMax: 10,
  sendersMax: 10,
  slots: 9,
  senders: 9,
}

test.each([
  [{ version: 12 }, 'old-server', '13 or later'],
  [{ isStandby: true }, 'standby', 'primary'],
  [{ walLevel: 'replica' }, 'wal-level', 'ALTER SYSTEM SET wal_level = logical;'],
  [{ walLevel: 'replica', isRds: true }, 'wal-level', 'rds.logical_replication'],
  [{ slots: 10 }, 'no-free-slot', 'ALTER SYSTEM SET max_replication_slots = 20;'],
  [{ senders: 10 }, 'no-free-sender', 'ALTER SYSTEM SET max_wal_senders = 20;'],
  [{ mayReplicate: false, isRds: true }, 'no-privilege', 'GRANT rds_replication TO "app";'],
])('a server with %j is told what to change', (facts, code, fix) => {
  expect(serverRemarks({ ...READY, ...facts }, true)).toMatchObject([
    { code, fix: expect.stringContaining(fix) },
  ])
})
