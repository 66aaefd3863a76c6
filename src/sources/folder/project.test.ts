import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { open } from '../../index.ts'

test('a project takes its folder, and replays what was rejected once the setting is mended', async () => {
  const home = mkdtempSync(join(tmpdir(), 'millrace-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  const openWith = (setting: string, run: boolean) => {
    const text = `
      sources: { drop: { type: folder, path: in, to: orders, settle: 0s } }
      streams: { orders: { key: id, fields: { day: date }, ${setting} } }`
    writeFileSync(join(home, 'millrace.yaml'), text)
    return open(home, { run })
  }
  mkdirSync(join(home, 'in'))
  writeFileSync(join(home, 'in', 'a.csv'), 'id;day;total\n1;2026-01-01;1,5\n2;03/04/2026;2,5\n')

  const first = await openWith('', true)
  await expect
    .poll(async () => (await first.status()).stages[0]?.counts)
    .toMatchObject({ files: 1, received: 2, sent: 1, rejected: 1 })
  await first.close()

  const second = await openWith('dateOrder: dmy', false)
  expect(await second.replay({ all: true })).toMatchObject({ replayed: 1 })
  const payloads = []
  for await (const { payload } of second.read({ stream: 'orders' })) payloads.push(payload)
  await second.close()
  expect(payloads).toMatchObject([
    { after: { id: 1, total: 1.5 } },
    { after: { id: 2, day: '2026-04-03', total: 2.5 } },
  ])
})
