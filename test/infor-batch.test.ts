import { deflateSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { get, post } from './support/http.ts'
import { BATCH, connect, event, idsIn, SENDER, STREAMING, upload, WAREHOUSE } from './support/infor.ts'
import { manyRows, ndjson, Workspace } from './support/workspace.ts'

const FORM = { 'content-type': 'multipart/form-data; boundary="b"' }

/** A form as .NET's HttpClient writes it, with no quotes around names. */
function dotNetForm(file: Buffer, parameters: string): Buffer {
  const head = (name: string) => `--b\r\nContent-Disposition: form-data; name=${name}\r\n\r\n`
  const fields = `${head('dl_document_name')}Stock\r\n${head('dl_from_logical_id')}${SENDER}\r\n`
  return Buffer.concat([Buffer.from(fields + head(`file${parameters}`)), file, Buffer.from('\r\n--b--\r\n')])
}

test('a file goes in, whether deflated, gzipped or plain', async () => {
  const { url } = await new Workspace({ 'millrace.yaml': WAREHOUSE }).serve()
  const batch = url + BATCH
  const replies = [
    await upload(batch, deflateSync('{"id":1}\n')),
    await upload(batch, deflateSync('{"id":2}', { level: 1 }), { dl_instance_count: '1' }),
    await upload(`${url}/ACME_PRD${BATCH}`, gzipSync('{"id":3}')),
    await upload(batch, '{"id":4}\r\n'),
    await upload(batch, '', { file: '{"id":5}' }),
    await upload(batch, '', { file: new Blob([deflateSync('id,count\n6,1\n')], { type: 'text/csv' }) }),
    await post(
      batch,
      dotNetForm(deflateSync('{"id":7}'), "; filename=a.json; filename*=utf-8''a.json"),
      FORM,
    ),
    await post(`${batch}?wait=true`, dotNetForm(deflateSync('{"id":8}'), ''), FORM),
  ]
  for (const { status, json } of replies) expect([status, json]).toEqual([200, { accepted: 1, rejected: [] }])
  expect((await get(`${url}/v1/views/shelf`)).json.documents).toMatchObject(
    manyRows(8).map(({ id }) => ({ id })),
  )

  const file = new File([deflateSync('a,b\n{"id":9}\n')], 'stöck.ndjson')
  expect(await upload(batch, '', { file })).toMatchObject({
    status: 422,
    json: { accepted: 1, rejected: [{ file: 'stöck.ndjson', line: 1 }] },
  })
  const { post: described } = (await get(`${url}/v1/openapi.json`)).json.paths[BATCH]
  expect(described.requestBody.content['multipart/form-data'].schema.required).toContain('dl_document_name')
})

test('a bad request is refused, and none of it is stored', async () => {
  const { url } = await new Workspace({
    'millrace.yaml': `${WAREHOUSE}limits: { requestSize: 1MiB }`,
  }).serve()
  const batch = url + BATCH
  const [good, large] = [deflateSync(ndjson(manyRows(100))), ndjson(manyRows(2000, 1000))]
  const cases = [
    [upload(batch, good, { dl_document_name: null }), '400 bad-form'],
    [upload(batch, good, { file: null }), '400 bad-form'],
    [upload(batch, good, { dl_document_name: 'Stocks' }), '400 unknown-stream'],
    [upload(batch, good, { dl_document_name: 'shelf' }), '400 derived-stream'],
    [upload(batch, good, { dl_from_logical_id: 'me' }), '400 bad-logical-id'],
    [upload(batch, good, {}, { origin: 'https://other.example' }), '403 forbidden-origin'],
    [upload(batch, good.subarray(0, -10)), '400 bad-zlib'],
    [upload(batch, Buffer.concat([good, good])), '400 bad-zlib'],
    [upload(batch, large), '413 too-large'],
    [upload(batch, deflateSync(large)), '413 too-large'],
    [upload(batch, gzipSync(large)), '413 too-large'],
    [upload(batch, deflateSync(gzipSync(large))), '413 too-large'],
    [post(batch, dotNetForm(good, '').subarray(0, -20), FORM), '400 bad-form'],
    [post(batch, '--b\r\n\r\nnameless\r\n--b--', FORM), '400 bad-form'],
    [post(batch, '{"id":1}', FORM), '400 bad-form'],
    [post(batch, '{"id":1}'), '415 unsupported-type'],
  ] as const
  for (const [reply, refusal] of cases) {
    const { status, json } = await reply
    expect([`${status} ${json.error}`, json.errors]).toEqual([refusal, [{ message: json.message }]])
  }
  expect(await idsIn(url, 'Stock')).toEqual([])
})

test('every way in keeps a record that is too large or not JSON as "Discard only"', async () => {
  const lines = `nope, nope\n{"id":1}\n${ndjson(manyRows(1, 2000))}`
  const workspace = new Workspace({
    'millrace.yaml': `${WAREHOUSE}limits: { messageSize: 1KiB }`,
    'stock.ndjson': lines,
  })
  const { url } = await workspace.serve()
  await workspace.run('send Stock stock.ndjson')
  await post(`${url}/v1/streams/Stock`, lines)
  await upload(url + BATCH, deflateSync(lines))
  await (await connect(url + STREAMING)).ask([event(lines)])
  const kept = [
    { group: 'Discard only', line: 1, message: 'nope, nope' },
    { group: 'Discard only', line: 3, reason: expect.stringContaining('limits.messageSize') },
  ]
  await post(`${url}/v1/errors/replay?all=true`)
  expect((await get(`${url}/v1/errors`)).json.errors).toMatchObject([...kept, ...kept, ...kept, ...kept])
  expect(await idsIn(url, 'Stock')).toEqual([1, 1, 1, 1])
})
