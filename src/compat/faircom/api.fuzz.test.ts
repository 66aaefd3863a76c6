import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../model/json.ts'
import * as any from '../../model/testing/arbitraries.ts'
import { fuzzing } from '../../model/testing/fuzz.ts'
import { TablesRig } from '../../tables/testing/rig.ts'
import { Api } from './api.ts'
import type { Reply } from './testing/site.ts'

const map = (fieldName: string): Json => [{ recordPath: 'source_payload.a[0]', fieldName, type: 'variant' }]
const transformSteps: Json = [
  { transformStepMethod: 'jsonToTableFields', transformStepName: 's', mapOfPropertiesToFields: map('a') },
  {
    transformStepMethod: 'jsonToDifferentTableFields',
    targetTableName: 'u',
    mapOfPropertiesToFields: map('b'),
  },
]
const fields = [{ name: 'n', type: 'varbinary(8)', nullable: true, indexed: true }]
const sourceData = [{ source_payload: { a: [1] }, n: 'ff', metadata: {} }]
const retention = { retentionPeriod: 1, retentionUnit: 'year' }

/** Those that start no process or thread. Each is sound at first, in this order. */
const REQUESTS: [action: string, params: JsonObject][] = [
  [
    'createSession',
    { username: 'u', idleCursorTimeoutSeconds: 1, defaultResponseOptions: { dataFormat: 'arrays' } },
  ],
  ['createIntegrationTable', { tableName: 't', fields, transformSteps, metadata: { a: 1 }, ...retention }],
  ['alterIntegrationTable', { tableName: 't', newTableName: 't', addFields: fields, transformSteps }],
  ['insertRecords', { tableName: 't', sourceData, topic: 'a/b' }],
  ['insertRecords', { tableName: 't', fieldNames: ['n'], sourceData: [[[1]]], binaryFormat: 'byteArray' }],
  [
    'testIntegrationTableTransformSteps',
    { tableName: 't', transformSteps, testTransformScope: 'specific', ids: [1] },
  ],
  ['rerunIntegrationTableTransformSteps', { tableName: 't', scope: 'specific', recordIds: ['1'] }],
  ['configureTopic', { topic: 'a/b', tableName: 't', outputPayloadField: 'n', maxDeliveryRatePerSecond: 1 }],
  ['describeTopics', { topics: ['a/b'] }],
  ['listTopics', { partialName: 'a', skipRecords: 0, maxRecords: 1 }],
  ['deleteTopic', { topic: 'a/b' }],
  ['describeIntegrationTables', { tables: [{ tableName: 't' }] }],
  ['listCodePackages', { statusFilter: ['active'] }],
  ['deleteIntegrationTables', { tableNames: ['v'] }],
]

/** Replaces the value that the choices lead to. */
function changed(value: Json, [choice, ...rest]: number[], other: Json): Json {
  const entries = Array.isArray(value) || isObject(value) ? Object.entries(value) : []
  const entry = entries[(choice ?? Number.NaN) % entries.length]
  if (!entry) return other
  const inner = changed(entry[1] as Json, rest, other)
  return Array.isArray(value)
    ? value.with(Number(entry[0]), inner)
    : { ...(value as JsonObject), [entry[0]]: inner }
}

test('a request with any value in any place is done or refused, and is never a fault of ours', async () => {
  const rig = new TablesRig()
  const engine = await rig.open()
  const api = new Api({
    tables: { engine: async () => engine },
    credentials: {},
    nestingMax: 100,
    clock: rig.clock,
  })
  const ask = async (request: Json): Promise<Reply> =>
    parseJson(await api.answer(Buffer.from(stringifyJson(request)), undefined))
  const { authToken } = await ask({ action: 'createSession' })
  for (const [action, params] of REQUESTS)
    expect((await ask({ action, params, authToken })).errorMessage).toBe('')
  const choices = fc.array(fc.noBias(fc.nat(59)), { minLength: 1, maxLength: 5 })
  const value = fc.oneof(
    any.json,
    any.fieldName,
    fc.constantFrom(-1, 2 ** 53, '#', 'id', 'u', 'N', 'source_payload'),
  )
  const property = fc.asyncProperty(
    fc.noBias(fc.constantFrom(...REQUESTS)),
    choices,
    value,
    async ([action, params], choices, other) => {
      const { errorCode, errorMessage } = await ask({
        action,
        params: changed(params, choices, other),
        authToken,
      })
      expect([0, 12020, 90001, 90002, 90003, 90004], errorMessage).toContain(errorCode)
    },
  )
  await fc.assert(property, fuzzing(400))
})
