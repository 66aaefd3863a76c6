import { describe, expect, onTestFinished, test } from 'vitest'
import { uniqueName } from '../../storage/testing/services.ts'
import { BUFFER_BYTES } from '../capture/database.ts'
import { ProjectRig } from '../testing/rig.ts'
import { siteWith, Tap } from './testing/tap.ts'
import { expectEveryType } from './testing/types.ts'

const shared = (...statements) => siteWith(undefined, ...statements)
const ITEMS = 'CREATE TABLE items (id INT PRIMARY KEY)'

test('every type has the same value from a read and from the log', async () => {
  await expectEveryType(await shared())
})

describe('reading', () => {
  // biome-ignore format: a table
  const KEYS = [
    ['a INT, b VARCHAR(9)', 'a, b', "(1, 'b'), (1, 'A'), (1, 'C'), (2, 'a'), (-1, 'it''s\\\\'), (1, '😀')"],
    ['a INT, b INT', 'a DESC, b', '(1, 1), (1, 2), (2, 1), (2, 2)'],
    ['a VARCHAR(9) CHARSET latin1 COLLATE latin1_german1_ci', 'a', "('ä'), ('B'), ('z'), ('€'), ('')"],
    ['a VARCHAR(9) CHARSET utf8mb3 COLLATE utf8mb3_bin', 'a', "('ä'), ('B'), ('a')"],
    ['a TEXT', 'a(3)', "('abcd'), ('ABd'), ('b')"],
    ['a VARBINARY(4), b BINARY(2)', 'a, b', "(x'ff', ''), (x'00', 'a'), (x'0000', 'a'), ('', x'27'), ('', x'5c')"],
    ['a DECIMAL(30,20)', 'a', '(1.00000000000000000001), (1.00000000000000000002), (-1)'],
    ['a BIGINT UNSIGNED', 'a', '(18446744073709551615), (18446744073709551614), (18446744073709551613), (0)'],
    ['a TIMESTAMP(6)', 'a', "('2026-03-04 09:30:00.000001'), ('2026-03-04 09:30:00.000002'), (0)"],
    ['a DATE', 'a', "('0000-00-00'), ('2026-00-00'), ('2026-03-00'), ('2026-03-04')"],
    ['a TIME(1), b YEAR', 'a, b', "('-00:00:00.1', 0), ('-00:00:00.1', 1999), ('-10:00:00', 2000), ('100:00:00', 0)"],
    ['a FLOAT, b BIT(9)', 'a, b', '(1.1, 1), (1.1, 256), (1.1000001, 0), (-1e30, 0)'],
    ["a ENUM('z', '3', 'a'), b INT", 'a, b', "('a', 1), ('z', 1), ('z', 2), (2, 1), ('none', 1), ('none', 2)"],
    ["a SET('z', 'a')", 'a', "('a'), ('z'), (''), ('a,z')"],
  ]

  test('pages through keys of every kind, which are those of the log', async () => {
    const site = await shared(
      ...KEYS.map(([columns, key], at) => `CREATE TABLE t${at} (${columns}, PRIMARY KEY (${key}))`),
    )
    const tap = await Tap.following(site)
    await site.sql(...KEYS.map(([, , rows], at) => `INSERT INTO t${at} VALUES ${rows}`))
    const entries = await tap.entries()
    expect(tap.tables).toHaveLength(KEYS.length)
    for (const table of tap.tables) {
      const logged = entries.filter((entry) => entry.table === table).map(({ key }) => key)
      const { keys } = await tap.read(table, 1)
      expect(new Set(keys).size, table.name).toBe(KEYS[table.name.slice(1)][2].split('), (').length)
      expect(keys.toSorted(), table.name).toEqual(logged.toSorted())
    }
  })

  test('a chunk ends soon after its length, and the next has the columns of its own time', async () => {
    const site = await shared(
      'CREATE TABLE t (id INT PRIMARY KEY, a TEXT, secret INT)',
      "INSERT INTO t VALUES (1, 'x', 0), (2, 'y', 0), (3, 'z', 0)",
    )
    const { database, tables } = await Tap.on(site, { without: ['secret'] })
    const first = await database.read(tables[0], { after: undefined, rowsMax: 9, lengthMax: 20 })
    expect(first.records).toEqual(['{"id":1,"a":"x"}', '{"id":2,"a":"y"}'])
    await site.sql('ALTER TABLE t DROP a, ADD b INT DEFAULT 5')
    const request = { after: first.next, rowsMax: 9, lengthMax: 99 }
    expect(await database.read(tables[0], request)).toMatchObject({
      records: ['{"id":3,"b":5}'],
      next: undefined,
    })
    await site.sql('DROP TABLE t')
    expect(await database.read(tables[0], request)).toMatchObject({ records: [], next: undefined })
  })
})

test('describes tables of any name, and captures them', async () => {
  const odd = "`Or.d``er's`"
  const site = await shared(
    `CREATE TABLE ${odd} (\`select\` INT, \`a"b\` DATE, __proto__ JSON, PRIMARY KEY (\`a"b\`, \`select\`))`,
    `CREATE TABLE child (id DECIMAL PRIMARY KEY, s INT, d DATE, FOREIGN KEY (d, s) REFERENCES ${odd} (\`a"b\`, \`select\`))`,
    'CREATE VIEW seen AS SELECT 1',
  )
  const tap = await Tap.following(site)
  const [child, parent] = tap.tables.toSorted((a, b) => a.name.length - b.name.length)
  expect(tap.tables).toHaveLength(2)
  expect(parent).toMatchObject({
    isAtHand: true,
    key: ['a"b', 'select'],
    columns: [{ type: 'integer' }, { type: 'date' }, { name: '__proto__', type: 'json' }],
    origin: { db: site.schema, table: "Or.d`er's" },
  })
  expect(child.foreignKeys).toEqual([
    { columns: ['d', 's'], target: { schema: site.schema, name: parent.name }, targetColumns: parent.key },
  ])
  await site.sql(`INSERT INTO ${odd} VALUES (1, '2026-03-04', '[]')`)
  const record = '{"select":1,"a\\"b":"2026-03-04","__proto__":[]}'
  expect(await tap.read(parent)).toEqual({ keys: ['{"a\\"b":"2026-03-04","select":1}'], records: [record] })
  expect(await tap.story()).toEqual([`c ${parent.name} ${record}`])
})

describe('the log', () => {
  test('shows the columns that each row had, also when it is read later', async () => {
    const site = await shared('CREATE TABLE t (id INT PRIMARY KEY, a INT, secret TEXT)')
    const tap = await Tap.following(site, { without: ['secret'] })
    await tap.stop()
    await site.sql(
      "INSERT INTO t VALUES (1, 1, 's')",
      'ALTER TABLE t ADD b CHAR(1) AFTER id',
      "INSERT INTO t VALUES (2, 'b', 2, 's')",
      'ALTER TABLE t DROP a, RENAME COLUMN b TO c',
      'UPDATE t SET id = 3 WHERE id = 2',
    )
    await tap.follow(tap.position)
    expect((await tap.entries()).filter((entry) => entry.table)).toMatchObject([
      { after: '{"id":1,"a":1}' },
      { after: '{"id":2,"b":"b","a":2}' },
      { key: '{"id":3}', oldKey: '{"id":2}', before: '{"id":2,"c":"b"}', after: '{"id":3,"c":"b"}' },
    ])
  })

  test('never shows a JSON column that has since been dropped as text', async () => {
    const site = await shared('CREATE TABLE t (id INT PRIMARY KEY, j JSON)')
    const tap = await Tap.following(site)
    await tap.stop()
    await site.sql("INSERT INTO t VALUES (1, '[]')", 'ALTER TABLE t DROP j', 'INSERT INTO t VALUES (2)')
    await tap.follow(tap.position)
    expect(await tap.story()).toEqual([site.isMariaDb ? 'reread t' : 'c t {"id":1,"j":[]}', 'c t {"id":2}'])
  })

  test('tells of statements that change rows without showing them', async () => {
    const site = await shared(
      'CREATE TABLE t (id INT PRIMARY KEY, n INT) PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (5), PARTITION b VALUES LESS THAN (9))',
      'CREATE TABLE other (id INT PRIMARY KEY, n INT)',
      'CREATE TABLE `é` (id INT PRIMARY KEY)',
    )
    const tap = await Tap.following(site, { only: ['t', 'é'] })
    // biome-ignore format: a table
    const cases = [
      [['INSERT INTO t VALUES (1, 0), (7, 0)'], ['c t {"id":1,"n":0}', 'c t {"id":7,"n":0}']],
      [["SET binlog_row_image = 'MINIMAL'", 'UPDATE t SET n = 1'], ['reread t']],
      [["SET binlog_format = 'STATEMENT'", 'DELETE FROM t WHERE id = 1'], ['reread t', 'reread é']],
      [['ALTER TABLE t EXCHANGE PARTITION a WITH TABLE other'], ['reread t']],
      [['ALTER TABLE t TRUNCATE PARTITION a'], ['reread t']],
      [['ALTER TABLE t DROP PARTITION b'], ['reread t']],
      [['TRUNCATE other', 'CREATE TEMPORARY TABLE t (id INT)', 'DROP TABLE t'], []],
      [["SET sql_mode = 'ANSI_QUOTES'", 'USE mysql', `/* other */ truncate "${site.schema}" . "é"`], ['truncate é']],
      [['RENAME TABLE t TO old, other TO t'], ['reread t']],
      [['DROP TABLE old, t'], ['truncate t']],
      [['CREATE TABLE t (PRIMARY KEY (id)) SELECT 4 AS id'], ['c t {"id":4}']],
    ]
    for (const [statements, story] of cases) {
      await site.sql(...statements)
      expect((await tap.story()).sort(), statements.at(-1)).toEqual(story)
    }
  })

  test('leaves out what a savepoint undid, and keeps what a table without transactions took', async () => {
    const site = await shared(ITEMS, 'CREATE TABLE plain (id INT PRIMARY KEY) ENGINE = MyISAM')
    const tap = await Tap.following(site)
    await site.sql(
      ...['BEGIN', 'INSERT INTO items VALUES (1)', 'SAVEPOINT One', 'INSERT INTO items VALUES (2)'],
      ...[
        'SAVEPOINT two',
        'INSERT INTO plain VALUES (3)',
        'ROLLBACK TO one',
        'INSERT INTO items VALUES (4)',
        'COMMIT',
      ],
      ...[
        'BEGIN',
        'SAVEPOINT a',
        'INSERT INTO items VALUES (5)',
        'INSERT INTO plain VALUES (6)',
        'ROLLBACK TO a',
        'COMMIT',
      ],
    )
    expect(await tap.story()).toEqual([
      'c plain {"id":3}',
      'c items {"id":1}',
      'c items {"id":4}',
      'c plain {"id":6}',
      // MariaDB logs the second as a transaction that is rolled back whole.
      ...(site.isMariaDb ? ['reread items'] : []),
    ])
  })

  test('hands over a large transaction in parts, and has the table read again if one is undone', async () => {
    const site = await shared(
      'CREATE TABLE t (id INT PRIMARY KEY, a LONGTEXT)',
      'CREATE TABLE plain (id INT) ENGINE = MyISAM',
    )
    const tap = await Tap.following(site, { only: ['t'] })
    const inserts = [1, 2, 3].map((id) => `INSERT INTO t VALUES (${id}, REPEAT('x', ${BUFFER_BYTES}))`)
    await site.sql(
      'BEGIN',
      'INSERT INTO t VALUES (0, 0)',
      'SAVEPOINT a',
      ...inserts,
      'INSERT INTO plain VALUES (1)',
      'ROLLBACK TO a',
      'COMMIT',
    )
    const parts = []
    const end = await tap.database.now()
    while (!tap.database.hasReached(tap.position, end)) {
      parts.push((await tap.next()).flatMap((entry) => (entry.table ? (entry.key ?? entry.kind) : [])))
    }
    expect(parts.filter((part) => part.length > 0)).toEqual(
      // MySQL logs none of the rows that are undone.
      site.isMariaDb ? [['{"id":0}', '{"id":1}'], ['{"id":2}'], ['{"id":3}'], ['reread']] : [['{"id":0}']],
    )
  })

  test('takes an event of more than 16 MiB', async () => {
    const length = 9 * 2 ** 20
    const site = await shared(
      'CREATE TABLE t (id INT PRIMARY KEY, a LONGTEXT, n INT)',
      `INSERT INTO t VALUES (1, REPEAT('x', ${length}), 0)`,
    )
    const tap = await Tap.following(site)
    await site.sql('UPDATE t SET n = 1', "INSERT INTO t VALUES (2, '', 2)")
    const [large, small] = await tap.story()
    expect(large === `u t {"id":1,"a":"${'x'.repeat(length)}","n":1}`).toBe(true)
    expect(small).toBe('c t {"id":2,"a":"","n":2}')
  })

  test('moves on while only other tables are busy', async () => {
    const site = await shared(ITEMS, 'CREATE TABLE other (id INT)')
    const tap = await Tap.following(site, { only: ['items'] })
    const start = tap.position
    await site.sql('INSERT INTO other VALUES (1)')
    expect(new Set((await tap.entries()).map(({ kind }) => kind))).toEqual(new Set(['end']))
    expect(tap.database.hasReached(start, tap.position)).toBe(false)
  })
})

test('the stream of a table follows it when it is swapped for another, and dropped, during a stop', async () => {
  const site = await shared(ITEMS, 'INSERT INTO items VALUES (1), (2)', 'CREATE TABLE kept LIKE items')
  const rig = ProjectRig.on(site.settings, { tables: ['*'] })
  await rig.catchUp()
  await site.sql(
    'CREATE TABLE ghost (id INT PRIMARY KEY, n INT)',
    'INSERT INTO ghost VALUES (2, 2), (3, 3)',
    'RENAME TABLE items TO old, ghost TO items',
  )
  await rig.catchUp()
  expect((await rig.current('items')).map(({ text }) => text)).toEqual(['{"id":2,"n":2}', '{"id":3,"n":3}'])
  await site.sql('DROP TABLE items')
  await rig.catchUp()
  expect(await rig.current('items')).toEqual([])
})

describe('check', () => {
  const fixesOf = async (tap) => (await tap.database.check(tap.tables)).map(({ fix }) => fix)

  test('names missing privileges, and those are enough, also through a role', async () => {
    const site = await shared(
      'CREATE TABLE t (id INT PRIMARY KEY, j JSON)',
      "INSERT INTO t VALUES (1, '[1]')",
    )
    const [user, role] = [uniqueName(), uniqueName()]
    const account = `'${user}'@'127.0.0.1'`
    onTestFinished(() => site.sql(`DROP USER ${account}`, `DROP ROLE ${role}`))
    await site.sql(
      `CREATE USER ${account} IDENTIFIED BY 'pw'`,
      `CREATE ROLE ${role}`,
      `GRANT INSERT ON t TO ${account}`,
    )
    const url = Object.assign(new URL(site.settings.url), { username: user, password: 'pw' }).href
    const lacking = await Tap.on(site, { url })
    const fixes = await fixesOf(lacking)
    expect(fixes).toEqual([
      `Run: GRANT ${site.isMariaDb ? 'BINLOG MONITOR' : 'REPLICATION CLIENT'} ON *.* TO ${account};`,
      `Run: GRANT REPLICATION SLAVE ON *.* TO ${account};`,
      `Run: GRANT SELECT ON \`${site.schema}\`.\`t\` TO ${account};`,
    ])
    await expect(lacking.read(lacking.tables[0])).rejects.toMatchObject({ kind: 'failed' })

    await site.sql(
      ...fixes.map((fix) => fix.slice('Run: '.length).replace(account, role)),
      `REVOKE INSERT ON t FROM ${account}`,
      `GRANT ${role} TO ${account}`,
      `SET DEFAULT ROLE ${role} ${site.isMariaDb ? 'FOR' : 'TO'} ${account}`,
    )
    const tap = await Tap.following(site, { url })
    expect(await fixesOf(tap)).toEqual([])
    expect((await tap.read(tap.tables[0])).records).toEqual(['{"id":1,"j":[1]}'])
    await site.sql('DELETE FROM t')
    expect(await tap.story()).toEqual(['d t {"id":1,"j":[1]}'])
  })

  test('names tables that cannot be captured, and warns of cascades', async () => {
    const child = (name, rules) =>
      `CREATE TABLE ${name} (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES items (id) ${rules})`
    const site = await shared(
      ITEMS,
      'CREATE TABLE keyless (id INT NOT NULL UNIQUE)',
      child('deleting', 'ON DELETE CASCADE'),
      child('nulling', 'ON DELETE NO ACTION ON UPDATE SET NULL'),
      child('restricting', 'ON DELETE RESTRICT'),
    )
    if (site.isMariaDb) await site.sql('CREATE TABLE versioned (id INT PRIMARY KEY) WITH SYSTEM VERSIONING')
    const { database, tables } = await Tap.on(site)
    const remarks = await database.check(tables)
    const logsCascades =
      (await site.sql("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'"))[0]?.Value === 'OFF'
    expect(
      remarks.map(({ table, code, warning }) => `${table.name} ${code} ${warning ?? false}`).sort(),
    ).toEqual(
      [
        'keyless no-primary-key false',
        ...(logsCascades ? [] : ['deleting cascade-not-logged true', 'nulling cascade-not-logged true']),
        ...(site.isMariaDb ? ['versioned versioned-table false'] : []),
      ].sort(),
    )
  })

  test('a wrong password needs somebody to act, and is not repeated', async () => {
    const site = await shared()
    const url = Object.assign(new URL(site.settings.url), { password: 'not-the-password' }).href
    const error = await Tap.on(site, { url }).catch((error) => error)
    expect(error).toMatchObject({ kind: 'failed', message: expect.stringContaining('Access denied') })
    expect(error.message).not.toContain('not-the-password')
  })
})
