import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { parseJson } from '../../../model/json.ts'
import { logged, openStateless, planned, resultOf } from '../testing/rig.ts'

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#'

async function reasonsOf(plan, records) {
  const results = await (await openStateless(plan)).apply(
    records.map((record) => logged(record)),
    false,
  )
  return results.map(({ result }) => result.reason)
}

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

it.each([
  [
    '{"type":"integer"}',
    ['9223372036854775807', '1e400', '1.0'],
    ['9007199254740993.5', '1.00000000000000000001', '1e-400', '"1"'],
  ],
  ['{"type":"number"}', ['0.12345678901234567890123'], ['{}']],
  ['{"type":"object"}', ['{}'], ['9223372036854775807']],
  ['{"maximum":9223372036854775807}', ['9223372036854775807', '"text"'], ['9223372036854775808']],
  ['{"minimum":1}', ['1.00000000000000000001'], ['0.99999999999999999999']],
  ['{"exclusiveMinimum":0,"exclusiveMaximum":1}', ['1e-400', '0.99999999999999999999'], ['0', '1']],
  [
    '{"multipleOf":0.01}',
    ['19.99', '0', '-0.07', '1e400', '123456789012345678901.23'],
    ['0.001', '123456789012345678901.234'],
  ],
  ['{"multipleOf":64}', ['1e6', '18446744073709551616'], ['1e5', '18446744073709551617']],
  [
    '{"enum":[9007199254740993,{"a":[1e400]},null]}',
    ['9007199254740993', '{"a":[1e400]}', 'null'],
    ['9007199254740992', '{"a":[1e401]}'],
  ],
  ['{"items":{"const":9007199254740993}}', ['[9007199254740993.0]'], ['[9007199254740992]']],
  [
    '{"uniqueItems":true}',
    ['[9007199254740992,9007199254740993,"1",1]'],
    ['[{"a":1,"b":2},{"b":2,"a":1.0}]'],
  ],
  ['{"required":["constructor"]}', ['{"constructor":1}'], ['{}']],
  ['{"pattern":"^(a+)+$"}', ['"aaa"'], [`"${'a'.repeat(100)}!"`]],
  ['{"pattern":"^\\\\u00e9\\\\S[\\\\s,]$"}', ['"é😀\\u00a0"'], ['"é\\u00a0,"']],
  ['{"format":"date-time"}', ['"2026-03-04T10:00:00.000000Z"'], ['"2026-02-30T10:00:00Z"']],
  ['{"format":"url"}', ['"https://example.com/a"'], ['"example"']],
])('judges by %s', async (schema, valid, invalid) => {
  // Behind a $ref, as a value then reaches the keyword by another way.
  const validate = { properties: { a: { $ref: '#/$defs/a' } }, $defs: { a: parseJson(schema) } }
  const values = [...valid, ...invalid]
  const reasons = await reasonsOf(
    planned({ validate }),
    values.map((value) => `{"a":${value}}`),
  )
  expect(values.filter((_, at) => reasons[at] === undefined)).toEqual(valid)
})

it.each([
  [DRAFT_07, { items: [{ type: 'string' }] }],
  ['https://json-schema.org/draft-07/schema', { items: [{ type: 'string' }] }],
  [
    'https://json-schema.org/draft/2019-09/schema',
    { items: [true], unevaluatedItems: false, minContains: 2, contains: true },
  ],
  ['https://json-schema.org/draft/2020-12/schema', { prefixItems: [{ type: 'string' }] }],
  [undefined, { prefixItems: [{ type: 'string' }] }],
])('follows %s', async ($schema, a) => {
  const plan = planned({ validate: { ...($schema && { $schema }), properties: { a } } })
  await plan.inspect()
  expect(plan.findings).toEqual([])
  expect(await reasonsOf(plan, ['{"a":[1]}'])).toEqual([expect.stringContaining('"a')])
})

it('names each failing field and rule, and no value', async () => {
  const validate = {
    required: ['id'],
    additionalProperties: false,
    properties: {
      items: { items: { properties: { n: { minimum: 1 } } } },
      cards: { properties: { main: { type: 'string' } }, additionalProperties: { enum: ['ok'] } },
    },
  }
  const after = '{"items":[{"n":1},{"n":-77}],"cards":{"main":4111,"4222":"lost"},"x/y":0}'
  expect(await resultOf({ validate, drop: ['cards'] }, logged(`{"op":"c","after":${after}}`))).toEqual({
    group: 'Data validation',
    reason:
      'The record does not fit the schema: "id" is missing (required); "x/y" is not allowed (additionalProperties); ' +
      '"items[1].n" must be >= 1 (minimum); "cards.*" must be one of ["ok"] (enum); "cards.main" must be string (type). ' +
      'Correct the record, or change the schema and replay it.',
  })
})

it('bounds a reason', async () => {
  const plan = planned({ validate: { properties: { b: { items: { type: 'string' } } } } })
  const [reason] = await reasonsOf(plan, [JSON.stringify({ b: Array(1000).fill(1) })])
  expect(reason).toContain('"b[19]" must be string (type); and 980 more.')
})

it('checks neither deletes, tombstones nor "before"', async () => {
  const payloads = ['{"op":"d","before":{}}', null, '{"op":"u","before":{},"after":{"id":1}}']
  expect(await reasonsOf(planned({ validate: { required: ['id'] } }), payloads)).toEqual([
    undefined,
    undefined,
    undefined,
  ])
})

it('follows $refs to files, also from under an $id and in a circle, and reads them at each opening', async () => {
  const files = {
    'order.json':
      '{"$id":"https://example.com/s/order.json","properties":{"to":{"$ref":"parts/address.yaml#/$defs/full"}}}',
    'parts/address.yaml': Buffer.from(
      '\ufeff$defs:\r\n  full: { required: [zip], properties: { last: { $ref: ../order.json } } }\r\n',
      'utf16le',
    ),
  }
  const folder = folderWith(files)
  const plan = planned({ validate: 'order.json' }, {}, folder)
  await plan.inspect()
  expect(plan.findings).toEqual([])
  expect(plan.files).toEqual(Object.keys(files).map((name) => join(folder, name)))
  const record = '{"to":{"zip":1,"last":{"to":{}}}}'
  expect(await reasonsOf(plan, [record])).toEqual([expect.stringContaining('"to.last.to.zip" is missing')])
  writeFileSync(join(folder, 'parts/address.yaml'), '$defs: { full: true }')
  expect(await reasonsOf(plan, [record])).toEqual([undefined])
  rmSync(join(folder, 'order.json'))
  await expect(openStateless(plan)).rejects.toThrow('no-schema: there is no file "order.json"')
})

it.each([
  ['{\n "type": "object"\n "a": 1}', 'bad-json', /s\.json:3:2: expected ","/],
  ['[]', 'bad-schema', /s\.json: this is no JSON Schema/],
  ['{"allOf": [{\n "type": "text"}]}', 'bad-schema', /s\.json:2:2: "allOf.0.type" must be one of \["array",/],
  [
    '{\n "$schema": "http://json-schema.org/draft-04/schema#"}',
    'bad-schema',
    /s\.json:2:2: "\$schema" names a draft/,
  ],
  ['{\n "pattern": "^(?!x)"}', 'bad-schema', /s\.json:2:2: the pattern cannot be used/],
  ['{\n "$async": true}', 'bad-schema', /s\.json:2:2: "\$async"/],
  ['{"not": {\n "$ref": "#/$defs/none"}}', 'bad-ref', /s\.json:2:2: this "\$ref" leads to no schema/],
  ['{\n "$ref": "https://schemas.invalid/a.json#/b"}', 'bad-ref', /s\.json:2:2: .* nothing is fetched/],
  ['{\n "$ref": "./none.json"}', 'no-schema', /s\.json:2:2: there is no file "none.json"/],
  ['{"$ref": "other.yaml"}', 'bad-schema', /other\.yaml:2:1: "required" must be array/],
  ['{\n "requried": []}', 'ignored-rule', /s\.json:2:2: "requried" is no keyword/],
  ['{\n "format": "emial"}', 'ignored-rule', /s\.json:2:2: the format "emial"/],
])('reports the file %j', async (text, code, cause) => {
  const plan = planned(
    { validate: 's.json' },
    {},
    folderWith({ 's.json': text, 'other.yaml': 'type: object\nrequired: id' }),
  )
  expect(plan.findings).toEqual([])
  await plan.inspect()
  expect(plan.findings).toMatchObject([{ path: ['validate'], code, cause: expect.stringMatching(cause) }])
  expect(plan.findings[0].warning ?? false).toBe(code === 'ignored-rule')
})

it('reports an inline schema at its setting', async () => {
  const plan = planned({ validate: { properties: { a: { minimum: 'one' } } } })
  await plan.inspect()
  expect(plan.findings).toMatchObject([
    { path: ['validate', 'properties', 'a', 'minimum'], code: 'bad-schema' },
  ])
})

it('costs one message where a schema refers to itself without end', async () => {
  const plan = planned({ validate: { dependentSchemas: { a: { $ref: '#' } } } })
  expect(await reasonsOf(plan, ['{"a":1}', '{}'])).toEqual([expect.stringContaining('circle'), undefined])
})

it('ends at the first fault of a large or a deep record, as finding all could take hours', async () => {
  const branch = (name) => ({ required: [name], properties: { a: { $ref: '#/$defs/node' } } })
  const $defs = { node: { anyOf: [{ type: 'null' }, branch('p'), branch('q')] } }
  const properties = { tree: { $ref: '#/$defs/node' }, list: { items: { type: 'string' } } }
  const tree = (leaf) => `{"tree":${'{"q":1,"a":'.repeat(60)}${leaf}${'}'.repeat(60)}}`
  const [valid, deep, large] = await reasonsOf(planned({ validate: { properties, $defs } }), [
    tree('null'),
    tree('{}'),
    `{"list":[${Array(3000).fill(1)}]}`,
  ])
  expect(valid).toBeUndefined()
  expect(deep).toContain('"tree.p" is missing')
  expect(large).toContain('schema: "list[0]" must be string (type). ')
})
