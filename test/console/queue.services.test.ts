import { expect, test } from 'vitest'
import { MARKUP, Visit } from '../support/console/visit.ts'
import { get, post } from '../support/http.ts'
import { ndjson, Workspace } from '../support/workspace.ts'

const PROJECT = 'streams: { orders: { key: id, fields: { total: integer } }, notes: { key: id } }'

test('edits, replays, forces and discards entries, and tells each outcome', async () => {
  const { url } = await new Workspace({ 'millrace.yaml': PROJECT }).serve()
  const totals = [MARKUP, 'two', 'three', 'four'].map((total, id) => ({ id, total }))
  await post(`${url}/v1/streams/orders`, ndjson([...totals, { total: 5 }, { id: 1, total: 20 }]))
  await post(`${url}/v1/streams/notes`, ndjson([{ text: 'keyless' }]))
  const visit = await Visit.begin(url, '/queue')
  const drawer = visit.page.getByRole('dialog', { name: 'Entry of the replay queue' })
  async function edit(message: object): Promise<void> {
    await drawer.getByRole('textbox').fill(JSON.stringify(message))
    await visit.button('Save and replay').click()
  }
  await visit.link('Data type 4').click()
  await visit.sees('orders · Data type')
  await visit.check('queue')

  await visit.row('Entries', 'injected').getByRole('button').press('Enter')
  await visit.button('Edit and replay').click()
  await edit({ id: 0, total: 'ten' })
  await visit.sees(/1 failed again[\s\S]*What was edited[\s\S]*"<img.*\s+"ten"/, drawer)
  await visit.check('queue-entry')
  await edit({ id: 0, total: 10 })
  await visit.sees('Replayed 1 entry')

  await visit.row('Entries', 'two').getByRole('button').click()
  await visit.button('Edit and replay').click()
  await edit({ id: 1, total: 2 })
  await visit.sees('1 was skipped', drawer)
  await visit.page.goBack()
  await drawer.waitFor({ state: 'detached' })
  await visit.button('Replay all').click()
  await visit.sees(/Nothing went through\s+2 failed again.*\s+1 was skipped/)
  await visit.button('Force them').click()
  await visit.button('Force the replay').click()
  await visit.sees(/Replayed 1 entry\s+2 failed again/)
  expect((await get(`${url}/v1/streams/orders`)).json.messages).toMatchObject(
    [20, 10, 2].map((total) => ({ payload: { after: { total } } })),
  )

  await visit.row('Entries', 'three').getByRole('checkbox').check()
  await visit.button('Discard 1 ticked').click()
  await visit.button('Discard for good').click()
  await visit.sees('Discarded 1 entry')
  await visit.link('orders 2').click()
  await visit.row('Entries', 'Data validation').waitFor()
  await visit.button('Discard all').click()
  await visit.button('Discard for good').click()
  await visit.sees('Discarded 2 entries')
  await visit.page.goto(`${url}/#/queue?entry=counts`)
  await visit.sees('This entry is not in the queue', drawer)
  await visit.page.keyboard.press('Escape')
  expect((await get(`${url}/v1/errors`)).json.errors).toMatchObject([{ stage: 'notes' }])
})
