import { expect, test } from 'vitest'
import { ExactNumber } from '../../../model/exact-number.ts'
import { type Client, type Reply, serve } from '../testing/site.ts'

const tableName = 'readings'

async function describe(client: Client, name: string): Promise<Reply> {
  return (await client.run('describeIntegrationTables', { tables: [{ tableName: name }] })).data[0]
}

async function tableNames(client: Client, params: object = {}): Promise<string[]> {
  return (await client.run('listIntegrationTables', params)).data.map((table: Reply) => table.tableName)
}

function mapping(method: string, fieldName: string, recordPath: string, others: object = {}): object {
  return { transformStepMethod: method, mapOfPropertiesToFields: [{ fieldName, recordPath }], ...others }
}

test('tables are made, altered, described, listed and deleted', async () => {
  const client = await (await serve({ tables: { declared: {} } })).client.logIn()
  const fields = [{ name: 'note', type: 'VARCHAR', length: 8, nullable: false }]
  const settings = { tableName, fields, metadata: { line: 1 }, retentionPeriod: 2, retentionUnit: 'week' }
  expect(await client.run('createIntegrationTable', settings)).toEqual({})
  await expect(client.run('createIntegrationTable', { tableName: 'READINGS' })).rejects.toThrow('12020')

  await client.run('createIntegrationTable', {
    tableName: 'speeds',
    fields: [{ name: 'rpm', type: 'double' }],
  })
  const transformSteps = [
    mapping('jsonToDifferentTableFields', 'rpm', 'source_payload.rpm', { targetTableName: 'speeds' }),
  ]
  await client.run('alterIntegrationTable', {
    tableName,
    newTableName: 'spindle',
    addFields: [{ name: 'cost', type: 'money', length: 32, scale: 4 }],
    alterFields: [{ name: 'note', length: 16 }],
    retentionPeriod: 3,
    logTransformOverwrites: true,
    transformSteps,
  })
  const described = await describe(client, 'spindle')
  expect(described).toMatchObject({ retentionPeriod: 3, retentionUnit: 'week', metadata: { line: 1 } })
  expect([described.transformSteps, described.logTransformOverwrites]).toEqual([transformSteps, true])
  expect(described.fields.slice(-2)).toEqual([
    { name: 'note', type: 'varchar', length: 16, nullable: false },
    { name: 'cost', type: 'money', length: null, nullable: true },
  ])
  const shrinking = {
    tableName: 'spindle',
    retentionPolicy: 'neverPurge',
    alterFields: [{ name: 'note', length: 4 }],
  }
  await expect(client.run('alterIntegrationTable', shrinking)).rejects.toThrow('90003')
  expect((await describe(client, 'spindle')).retentionPolicy).toBe('autoPurge')
  await expect(describe(client, tableName)).rejects.toThrow('90002')
  expect(await tableNames(client, { partialName: 'SP', skipRecords: 1 })).toEqual(['spindle'])

  const remove = (...names: string[]) => client.run('deleteIntegrationTables', { tableNames: names })
  await expect(remove('speeds')).rejects.toThrow('filled by a step')
  await expect(remove('spindle', 'declared')).rejects.toThrow('in the project file')
  expect((await describe(client, 'spindle')).transformSteps).toEqual(transformSteps)
  expect(await remove('speeds', 'spindle', 'absent')).toEqual({})
  expect(await tableNames(client)).toEqual(['declared'])
})

test('a step makes the table and the fields that it fills, and common spellings are understood', async () => {
  const { client } = await serve()
  await client.logIn({ defaultDatabaseName: 'ctreeSQL', idleConnectionTimeoutSeconds: 0 })
  const copying = (name: string) =>
    mapping('jsonToDifferentTableFields', name, `source_payload.${name}`, { targetTableName: 'speeds' })
  await client.run('createIntegrationTable', {
    tableName,
    databaseName: '',
    ownerName: 'line1',
    fields: [{ name: 'note', type: 'VARCHAR(65500)' }],
    retentionUnit: 'weeks',
    transformSteps: [copying('rpm')],
  })
  await client.run('alterIntegrationTable', { tableName, transformSteps: [copying('rpm'), copying('axis')] })
  await client.run('insertRecords', { tableName, sourceData: [{ source_payload: { rpm: 1.5, axis: 'x' } }] })
  expect((await client.run('getRecordsByTable', { tableName: 'speeds' })).data).toMatchObject([
    { rpm: 1.5, axis: null, source_table: tableName, source_id: 1 },
    { rpm: null, axis: 'x', source_table: tableName, source_id: 1 },
  ])
  const [source, target] = (await client.run('describeIntegrationTables')).data
  expect([source.retentionUnit, source.fields.at(-1), target.fields.at(-1)]).toMatchObject([
    'week',
    { name: 'note', type: 'varchar', length: 65500 },
    { name: 'axis', type: 'variant' },
  ])
  expect(await tableNames(client, { databaseNameFilter: 'faircom' })).toEqual([tableName, 'speeds'])
  expect(await tableNames(client, { databaseNameFilter: 'other' })).toEqual([])
  const addFields = ['a', 'A'].map((name) => ({ name, type: 'bit' }))
  await expect(client.run('alterIntegrationTable', { tableName, addFields })).rejects.toThrow('twice')
})

test('a topic gets a table, renames it, keeps what is left out, and holds it until it is deleted', async () => {
  const client = await (await serve({ tables: { declared: { topics: ['plant/+/temp'] } } })).client.logIn()
  const topic = 'faircomAdmin/topics'
  const first = { topic, outputPayloadField: 'metadata', maxDeliveryRatePerSecond: 5, retentionPeriod: 7 }
  expect(await client.run('configureTopic', { ...first, downgradeQoS: true })).toMatchObject({
    tableName: 'mqtt_msg_faircomadmin_topics',
  })
  await client.run('configureTopic', { topic, tableName })
  expect(await tableNames(client)).toEqual(['declared', tableName])
  const { data: topics } = await client.run('listTopics')
  expect(topics).toEqual([topic, 'plant/+/temp'])
  expect((await client.run('describeTopics', { topics: [...topics, 'plant/a/temp'] })).data).toMatchObject([
    { name: topic, persistence: { ...first, tableName } },
    { persistence: { tableName: 'declared', outputPayloadField: 'source_payload' } },
    { persistence: { tableName: 'declared' } },
  ])
  expect(await client.run('configureTopic', { topic, outputPayloadField: '' })).toMatchObject({
    outputPayloadField: 'source_payload',
  })
  await expect(client.run('configureTopic', { topic, outputPayloadField: 'nope' })).rejects.toThrow(
    'no field',
  )
  await expect(client.run('deleteIntegrationTables', { tableNames: [tableName] })).rejects.toThrow(
    'deleteTopic',
  )
  await expect(client.run('deleteTopic', { topic: 'plant/+/temp' })).rejects.toThrow('90003')
  await client.run('deleteTopic', { topic })
  await expect(client.run('deleteTopic', { topic })).rejects.toThrow('90002')
  await client.run('deleteIntegrationTables', { tableNames: [tableName] })
})

test('records go in and come out whole, in every format', async () => {
  const client = await (await serve()).client.logIn()
  const types = { serial: 'bigint', cost: 'number', raw: 'varbinary', note: 'varchar' }
  const fields = Object.entries(types).map(([name, type]) => ({ name, type }))
  await client.run('createIntegrationTable', { tableName, fields })
  const [serial, cost] = [
    new ExactNumber('-9223372036854775807'),
    new ExactNumber('0.10000000000000000000001'),
  ]
  const record = { source_payload: { serial }, serial, cost, raw: '00ff', note: '12' }
  const insert = (params: object, options?: object) =>
    client.run('insertRecords', { tableName, ...params }, options)
  expect((await insert({ sourceData: [record] })).data).toMatchObject([{ id: 1, error: false, ...record }])
  await insert({
    dataFormat: 'arrays',
    fieldNames: ['RAW'],
    binaryFormat: 'byteArray',
    sourceData: [[[0, 255]]],
  })
  await insert({ binaryFormat: 'base64', sourceData: [{ raw: 'AP8=', source_payload: { $binary: '/w==' } }] })

  const refused: [object, string, object?][] = [
    [{ sourceData: [{}, { id: 9 }] }, 'record 2: Millrace sets the field "id"'],
    [{ sourceData: [{ raw: 'AP8=' }] }, 'not written as hex'],
    [{ binaryFormat: 'byteArray', sourceData: [{ raw: [256] }] }, 'not written as byteArray'],
    [{ fieldNames: ['note'], sourceData: [['a', 'b']] }, 'one name for each value'],
    [{ sourceData: [{ note: 'a', NOTE: 'b' }] }, 'has the field "NOTE" twice'],
    [{ dataFormat: 'objects', sourceData: [['a']] }, 'expected an object'],
    [{ sourceData: [{}] }, 'Did you mean "note"?', { includeFields: ['nte'] }],
  ]
  for (const [params, text, options] of refused) await expect(insert(params, options)).rejects.toThrow(text)

  const read = async (options: object) => (await client.run('getRecordsByTable', { tableName }, options)).data
  const includeFields = Object.keys(record)
  expect(
    await read({ includeFields, dataFormat: 'arrays', numberFormat: 'string', binaryFormat: 'base64' }),
  ).toEqual([
    [{ serial }, serial.text, cost.text, 'AP8=', '12'],
    [null, null, null, 'AP8=', null],
    ['/w==', null, null, 'AP8=', null],
  ])
  const [first] = await read({
    includeFields,
    excludeFields: ['NOTE', 'source_payload'],
    binaryFormat: 'byteArray',
  })
  expect(first).toEqual({ serial, cost, raw: [0, 255] })

  await client.logIn({ defaultResponseOptions: { dataFormat: 'arrays' } })
  const sql = 'SELECT id, cost * 0 AS nil FROM readings WHERE serial = :serial'
  expect(
    await client.run('getRecordsUsingSQL', { sql, sqlParams: [{ name: 'serial', value: serial }] }),
  ).toMatchObject({
    data: [[1, 0]],
    fields: [
      { name: 'id', type: 'bigint' },
      { name: 'nil', type: 'double' },
    ],
    returnedRecordCount: 1,
    moreRecords: false,
  })
  await expect(client.run('getRecordsUsingSQL', { sql: 'DELETE FROM readings' })).rejects.toThrow(
    'only queries',
  )
})

test('records are filtered and paged, also with cursors', async () => {
  const client = await (await serve({ limits: { sqlRows: 4 } })).client.logIn()
  await client.run('createIntegrationTable', { tableName, fields: [{ name: 'qty', type: 'integer' }] })
  await client.run('insertRecords', {
    tableName,
    sourceData: Array.from({ length: 9 }, (_, qty) => ({ qty })),
  })
  const page = async (action: string, params: object) => {
    const { data, moreRecords } = await client.run(action, params)
    return data.map(({ qty }: Reply) => qty).join('') + (moreRecords ? '+' : '')
  }
  const byTable = { tableName, tableFilter: 'qty > 1 && qty != 5' }
  const bySql = { sql: 'SELECT qty FROM readings WHERE qty > 1 AND qty != 5' }
  for (const [action, params] of Object.entries({ getRecordsByTable: byTable, getRecordsUsingSQL: bySql })) {
    expect(await page(action, params)).toBe('2346+')
    expect(await page(action, { ...params, skipRecords: 4, maxRecords: 2 })).toBe('78')
    const { cursorId } = await client.run(action, { ...params, returnCursor: true })
    const fetch = (fetchRecords: number, others = {}) =>
      page('getRecordsFromCursor', { cursorId, fetchRecords, ...others })
    const failing = client.run(
      'getRecordsFromCursor',
      { cursorId, fetchRecords: 1 },
      { includeFields: ['nope'] },
    )
    await expect(failing).rejects.toThrow('no field')
    expect((await Promise.all([fetch(2), fetch(2)])).sort()).toEqual(['23+', '46+'])
    expect(await fetch(-2, { startFrom: 'afterLastRecord' })).toBe('87+')
    expect(await fetch(9, { startFrom: 'beforeFirstRecord', skipRecords: 3 })).toBe('678')
    await client.run('closeCursor', { cursorId })
    await expect(fetch(1)).rejects.toThrow('90002')
  }
  expect(
    await page('getRecordsByTable', { ...byTable, reverseOrder: true, skipRecords: 1, maxRecords: 2 }),
  ).toBe('76+')
  for (const clause of ['TOP 2 SKIP 1', 'skip 1 top 2'])
    expect(await page('getRecordsUsingSQL', { sql: `SELECT ${clause} qty FROM readings; -- end` })).toBe('12')
  const badCursor = { tableName, tableFilter: 'qyt > 1', returnCursor: true }
  await expect(client.run('getRecordsByTable', badCursor)).rejects.toThrow('Did you mean "qty"?')
})

test('code packages are steps, which can be tested and rerun', async () => {
  const { client, project } = await serve()
  await client.logIn()
  const codeName = 'double'
  const codePackage = { codeName, codeType: 'integrationTableTransform', description: 'Doubles' }
  await client.run('createCodePackage', { ...codePackage, code: 'record.twice = record.rpm * 2' })
  await expect(client.run('createCodePackage', { codeName: 'bad', code: 'record.' })).rejects.toThrow('90001')
  const copying = mapping('jsonToTableFields', 'rpm', 'source_payload.rpm')
  const transformSteps = [copying, { transformStepMethod: 'javascript', codeName }]
  const fields = ['rpm', 'twice'].map((name) => ({ name, type: 'integer' }))
  await client.run('createIntegrationTable', { tableName, fields, transformSteps })
  await client.run('insertRecords', {
    tableName,
    sourceData: [1, 2, 3].map((rpm) => ({ source_payload: { rpm } })),
  })
  const twices = async (name = tableName) =>
    (await client.run('getRecordsByTable', { tableName: name })).data.map(({ twice }: Reply) => twice)
  const withFile = {
    tableName,
    transformSteps: [{ transformStepMethod: 'javascript', scriptFile: './a.js' }],
  }
  await expect(client.run('alterIntegrationTable', withFile)).rejects.toThrow(
    '"scriptFile" is not a known key',
  )

  const code = 'record.twice = record.rpm * 20'
  await client.run('alterCodePackage', { codeName, code })
  expect((await client.run('describeCodePackages', { codeNames: [codeName] })).data).toMatchObject([
    { ...codePackage, code, codeVersion: 2 },
  ])
  const attempt = (testTransformScope: string, others = {}) =>
    client.run('testIntegrationTableTransformSteps', {
      tableName,
      transformSteps,
      testTransformScope,
      ...others,
    })
  expect(await attempt('lastRecord')).toMatchObject({
    recordBeforeBeingTransformed: { id: 3, twice: 6 },
    recordAferBeingTransformed: { id: 3, twice: 60, source_payload: { rpm: 3 } },
  })
  const { data } = await attempt('specificRecords', { recordIds: [2, '1'] })
  expect(data.map((pair: Reply) => pair.recordAferBeingTransformed.twice)).toEqual([40, 20])
  await expect(attempt('specificRecords')).rejects.toThrow('params.ids')
  await expect(attempt('specificRecords', { ids: [1], recordIds: [2] })).rejects.toThrow('"recordIds"')

  const { jobs } = await project.context.tables.engine()
  expect(await attempt('allRecords')).toMatchObject({
    transformStatus: 'running',
    testTableName: 'readings_test',
  })
  expect(await attempt('stop')).toMatchObject({ transformStatus: 'stopped' })
  await attempt('allRecords', { testTableName: 'trial' })
  await jobs.finish(tableName)
  expect(await describe(client, tableName)).toMatchObject({
    transformStatus: 'done',
    transformPercentComplete: 100,
  })
  expect([await twices('trial'), await twices()]).toEqual([
    [20, 40, 60],
    [2, 4, 6],
  ])

  const rerun = (scope: string) => client.run('rerunIntegrationTableTransformSteps', { tableName, scope })
  await rerun('firstRecord')
  expect(await twices()).toEqual([20, 4, 6])
  expect(await rerun('all')).toMatchObject({ transformStatus: 'done', transformRecordCount: 3 })
  expect(await twices()).toEqual([20, 40, 60])

  await client.run('alterCodePackage', { codeName, codeStatus: 'inactive' })
  expect((await client.run('listCodePackages')).data).toEqual([])
  expect((await client.run('listCodePackages', { statusFilter: ['inactive'] })).data).toMatchObject([
    codePackage,
  ])
  const inserted = await client.run('insertRecords', {
    tableName,
    sourceData: [{ source_payload: { rpm: 4 } }],
  })
  expect(inserted.data).toMatchObject([{ error: true, twice: null, source_payload: { rpm: 4 } }])
})
