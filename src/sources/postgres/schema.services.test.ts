import { expect, test } from 'vitest'
import { ProjectRig } from '../testing/rig.ts'
import { Probe, siteWith } from './testing/probe.ts'

const PAYMENTS = `
  CREATE TABLE people (id int PRIMARY KEY);
  INSERT INTO people VALUES (1);
  CREATE TABLE payments (id int, month int, payer int, PRIMARY KEY (month, id)) PARTITION BY LIST (month);
  CREATE TABLE january PARTITION OF payments FOR VALUES IN (1);
  CREATE TABLE february (payer int, month int NOT NULL, id int NOT NULL);
  ALTER TABLE payments ATTACH PARTITION february FOR VALUES IN (2);`

test('describes tables, with the foreign keys of their partitions, and no views or partitions', async () => {
  const site = await siteWith(`${PAYMENTS}
    ALTER TABLE january ADD FOREIGN KEY (payer) REFERENCES people;
    ALTER TABLE february ADD FOREIGN KEY (payer) REFERENCES people;
    CREATE SCHEMA aside;
    CREATE TABLE aside.refunds (id int PRIMARY KEY, code text NOT NULL CONSTRAINT by_code UNIQUE, a int, b int,
      FOREIGN KEY (b, a) REFERENCES payments);
    ALTER TABLE aside.refunds REPLICA IDENTITY USING INDEX by_code;
    CREATE VIEW everyone AS TABLE people;
    INSERT INTO payments VALUES (1, 1, 1), (2, 2, 1);
    ANALYZE payments`)
  const target = (name: string) => ({ schema: 'public', name })
  expect(await new Probe(site).tables()).toMatchObject([
    {
      name: 'refunds',
      isAtHand: false,
      key: ['code'],
      foreignKeys: [{ columns: ['b', 'a'], target: target('payments'), targetColumns: ['month', 'id'] }],
      origin: { db: site.database, schema: 'aside', table: 'refunds' },
    },
    {
      name: 'payments',
      isAtHand: true,
      key: ['month', 'id'],
      rowsEstimate: 2,
      foreignKeys: [{ columns: ['payer'], target: target('people'), targetColumns: ['id'] }],
    },
    { name: 'people', foreignKeys: [], rowsEstimate: undefined },
  ])
})

test('a partitioned table is one, and each change to its partitions shows', async () => {
  const site = await siteWith(`${PAYMENTS} ALTER TABLE payments REPLICA IDENTITY FULL`)
  const probe = await new Probe(site).follow('payments')
  await site.sql(`INSERT INTO payments VALUES (7, 1, 1); UPDATE payments SET month = 2;
    CREATE TABLE march PARTITION OF payments FOR VALUES IN (3); INSERT INTO march VALUES (8, 3, 1)`)
  const [moved, added] = ['{"id":7,"month":2,"payer":1}', '{"id":8,"month":3,"payer":1}']
  expect(await probe.changes()).toMatchObject([
    { op: 'c', after: '{"id":7,"month":1,"payer":1}' },
    // The partition has not logged the whole row.
    { op: 'd', key: '{"month":1,"id":7}', before: null },
    { op: 'c', after: moved },
    { op: 'c', after: added },
  ])
  expect((await probe.read('payments', { rowsMax: 1 })).records).toEqual([moved, added])

  for (const change of [
    'TRUNCATE march',
    'ALTER TABLE payments DETACH PARTITION march; ALTER TABLE payments ATTACH PARTITION march FOR VALUES IN (3)',
    'ALTER TABLE payments DETACH PARTITION march',
    'DROP TABLE february',
  ]) {
    const { identity } = await probe.table('payments')
    await site.sql(change)
    expect((await probe.table('payments')).identity, change).not.toBe(identity)
  }
  await site.sql(`CREATE TABLE april PARTITION OF payments FOR VALUES IN (4);
    INSERT INTO payments VALUES (9, 4, 1); DROP TABLE april`)
  await site.sql('TRUNCATE payments')
  expect(await probe.outline()).toEqual([
    'c payments {"id":9,"month":4,"payer":1}',
    'reread payments',
    'truncate payments',
  ])
})

test('children by inheritance are tables of their own, and generated columns agree', async () => {
  const site = await siteWith(`
    CREATE TABLE cities (id int PRIMARY KEY, stored int GENERATED ALWAYS AS (id * 2) STORED,
      virtual int GENERATED ALWAYS AS (id * 3) VIRTUAL);
    CREATE TABLE capitals () INHERITS (cities);
    CREATE PUBLICATION theirs FOR TABLE ONLY cities`)
  const own = await new Probe(site).follow('cities')
  const theirs = await new Probe(site, { publication: 'theirs' }).follow('cities')
  // The child has no key, so the server would refuse this update if it were published.
  await site.sql('INSERT INTO cities VALUES (1); INSERT INTO capitals VALUES (2); UPDATE capitals SET id = 3')
  for (const [probe, record] of [
    [own, '{"id":1,"stored":2}'],
    [theirs, '{"id":1}'],
  ] as const) {
    expect(await probe.outline()).toEqual([`c cities ${record}`])
    expect((await probe.read('cities')).records).toEqual([record])
  }
})

test('records have the columns and types of their time, also when they are read much later', async () => {
  const site = await siteWith('CREATE TABLE items (id int PRIMARY KEY, a text)')
  const first = await new Probe(site).follow()
  const stale = await first.table('items')
  await first.follower.close()
  for (const change of [
    `CREATE DOMAIN count AS int; CREATE TYPE mood AS ENUM ('fine');
      ALTER TABLE items ADD b count, ADD c mood[]; INSERT INTO items VALUES (1, 'x', 5, '{fine}')`,
    'DROP DOMAIN count CASCADE; DROP TYPE mood CASCADE; ALTER TABLE items RENAME a TO z',
    `ALTER TABLE items RENAME TO things; UPDATE things SET z = 'y'; ALTER TABLE things RENAME TO items`,
  ])
    await site.sql(change)
  const probe = await first.twin().follow()
  await site.sql(
    'CREATE DOMAIN flag AS boolean; ALTER TABLE items ADD d flag[]; UPDATE items SET d = ARRAY[true]',
  )
  expect(await probe.outline()).toEqual([
    'c items {"id":1,"a":"x","b":5,"c":["fine"]}',
    'u items {"id":1,"z":"y"}',
    'u items {"id":1,"z":"y","d":[true]}',
  ])
  const request = { after: undefined, rowsMax: 9, lengthMax: 999 }
  expect((await probe.database.read(stale, request)).records).toEqual(['{"id":1,"z":"y","d":[true]}'])
  await site.sql('DROP TABLE items; CREATE TABLE items (id int PRIMARY KEY)')
  await expect(probe.database.read(stale, request)).rejects.toMatchObject({ kind: 'unavailable' })
  expect((await probe.table('items')).identity).not.toBe(stale.identity)
})

test('the stream equals the table after its key was renamed and a partition dropped while Millrace was down', async () => {
  const site = await siteWith(`${PAYMENTS} INSERT INTO payments VALUES (1, 1, 1), (2, 2, 1), (3, 2, 1)`)
  const rig = ProjectRig.on(site.settings, { tables: ['payments'] })
  await rig.catchUp()
  await site.sql('INSERT INTO payments VALUES (4, 1, 1), (5, 2, 1); DELETE FROM payments WHERE id = 2')
  await site.sql('DROP TABLE january; ALTER TABLE payments RENAME id TO number')
  await rig.catchUp()
  expect((await rig.current('payments')).map(({ after }) => after)).toEqual(
    await site.sql('SELECT * FROM payments ORDER BY number'),
  )
})
