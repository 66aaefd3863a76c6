import { expect, test } from 'vitest'
import { MARKUP, Visit } from '../support/console/visit.ts'
import { get, post } from '../support/http.ts'
import { ndjson, Workspace } from '../support/workspace.ts'

const PROJECT = {
  connections: { mail: { type: 'preview' } },
  streams: { customers: { key: 'id' }, orders: { key: 'id' } },
}
const ADA = { id: 1, name: MARKUP, email: 'ada@example.com', tier: 'gold', points: 2000 }

// All that it names is on the test's own server.
const HTML = `<h1 style="color: rgb(1, 2, 3)" onclick="this.remove()">Hello {{ name }}</h1>
<script>document.body.remove()</script><meta http-equiv="refresh" content="0; url=/console/logo.svg?mail">
<img src="/console/logo.svg?mail" alt="Logo"><a href="/console/logo.svg?mail">Spend them</a>`

const mail = (subject: string, body: object) => ({
  email: { connection: 'mail', from: 'shop@example.com', to: '{{ email }}', subject, ...body },
})

const WELCOME = {
  description: MARKUP,
  entry: [{ stream: 'customers', where: { tier: 'gold' } }],
  audience: { id: 'email', fields: { points: 'integer' } },
  goal: { stream: 'orders', on: { customerId: 'id' } },
  steps: {
    hello: { ...mail('Hello {{ name }}', { html: HTML, text: 'Hello in plain text' }), next: 'rich' },
    rich: {
      split: [{ where: { points: { $gte: 1000 }, tags: { $not: { $size: 9 } } }, next: 'rest' }],
      else: 'offer',
    },
    rest: { delay: '2d' },
    offer: mail('10% off', { text: 'For you' }),
  },
}

test('follows a journey of the project file, uploads an audience, and erases a person', async () => {
  const { url } = await new Workspace({
    'millrace.yaml': JSON.stringify({ ...PROJECT, journeys: { welcome: WELCOME } }),
  }).serve()
  const api = async (path: string) => (await get(`${url}/v1/journeys/${path}`)).json
  await post(`${url}/v1/streams/customers`, ndjson([ADA]))
  const visit = await Visit.begin(url, '/journeys')
  const { page } = visit
  const dialog = page.getByRole('dialog')
  await visit.sees(MARKUP, visit.row('Journeys', 'welcome'))
  await visit.check('journeys')

  await visit.link('welcome').click()
  await visit.link('Audience').click()
  const buffer = Buffer.from(
    `email,name,points\nbob@example.com,Bob,10\ncy@example.com,Cy,${MARKUP}\ndi@example.com,Di,20\n`,
  )
  await visit.field('File').setInputFiles({ name: 'people.csv', mimeType: 'text/csv', buffer })
  await visit.button('Upload').click()
  await visit.sees(/Accepted 2 records, rejected 1\s+Line 3: the integer field "points" holds "<img/)
  await visit.sees(/Done\s+3\s+2\s+0\s+1/, visit.row('Imports', 'upload'))
  await visit.check('journey-audience')

  await visit.link('Flow').click()
  const flow = page.getByRole('region', { name: 'Flow' })
  await visit.sees(
    /points is at least 1000 and .*\s+1\s+rest\s+Waits 2 days\s+1 reached\s+1 here[\s\S]*Otherwise\s+2\s/,
    flow,
  )
  await visit.check('journey-flow')
  await visit.link(/^rest/, flow).press('Enter')
  await visit.link('See who is here', dialog).click()
  await visit.sees(
    /^Person.*\s+ada@example.com\s+On their way\s+Waiting at rest until .*$/,
    page.getByRole('table', { name: 'People' }),
  )
  await visit.link('ada@example.com').click()
  await visit.sees(/Entered\s+from customers[\s\S]*Sent at hello[\s\S]*Branch 1 at rich/)
  await visit.check('journey-person')
  await post(`${url}/v1/streams/orders`, ndjson([{ id: 7, customerId: 1 }]))
  await visit.link('Flow').click()
  await visit.sees(/Converted\s+1 · 33.3%/, page.getByRole('region', { name: 'Goals' }))

  const asked: string[] = []
  page.on('request', (request) => void asked.push(request.url()))
  await visit.link('Messages').click()
  await visit.field('Recipient').fill('nobody@example.com')
  await visit.button('Find').click()
  await visit.sees('No message matches')
  await visit.link('Messages').click()
  await expect.poll(() => visit.field('Recipient').inputValue()).toBe('')
  await visit.button(`Hello ${MARKUP}`).click()
  // From outside, as the driver's own scripts cannot run in the frame either.
  const shown = (selector: string) =>
    page.locator('iframe[sandbox=allow-same-origin]').evaluate((frame: HTMLIFrameElement, selector) => {
      const element = frame.contentDocument?.querySelector(selector)
      if (!element) return undefined
      const [outer, inner] = [frame.getBoundingClientRect(), element.getBoundingClientRect()]
      const { color } = getComputedStyle(element)
      return { text: element.textContent, color, x: outer.x + inner.x + 8, y: outer.y + inner.y + 8 }
    }, selector)
  const heading = { text: `Hello ${MARKUP}`, color: 'rgb(1, 2, 3)' }
  await expect.poll(() => shown('h1')).toMatchObject(heading)
  for (const selector of ['a', 'h1']) {
    const { x = 0, y = 0 } = (await shown(selector)) ?? {}
    await page.mouse.click(x, y)
  }
  expect((await get(`${url}/console/mail-frame.html`)).headers['content-security-policy']).toMatch(
    /^sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; img-src data:;/,
  )
  await visit.check('journey-message')
  expect(await shown('h1')).toMatchObject(heading)
  expect(asked.filter((each) => each.endsWith('?mail'))).toEqual([])
  await visit.link('Source', dialog).click()
  await visit.sees('<script>document.body.remove()</script>', dialog)
  await visit.link('Text', dialog).click()
  await visit.sees('Hello in plain text', dialog)

  await visit.link('ada@example.com', dialog).click()
  await visit.button('Erase').click()
  await visit.button('Erase for good').click()
  await visit.sees('Erased 1 run')
  expect(await api('welcome/people/ada@example.com')).toMatchObject({ error: 'no-person' })
  await visit.button('Pause').click()
  await visit.button('Resume').waitFor()
  expect(await api('welcome')).toMatchObject({ state: 'PAUSED' })
  await visit.button('Resume').click()
  await visit.button('Pause').waitFor()
  await visit.button('Stop').click()
  await visit.button('Stop the journey').click()
  await visit.button('Begin anew').waitFor()
  await page.locator('main:focus').waitFor()
  expect(await api('welcome')).toMatchObject({ state: 'STOPPED' })

  await visit.button('Edit a copy').click()
  await visit.button('Create').click()
  await visit.button(/^rich/).press('Enter')
  await page.locator('.journey-panel input:focus').waitFor()
  await visit.sees('The form cannot show this, and keeps it as it is')
  await visit.field('Value of condition 1').fill('500')
  const expected = JSON.parse(JSON.stringify(WELCOME).replace('1000', '500'))
  await expect.poll(async () => (await api('welcome-copy/draft')).definition).toEqual(expected)
  await visit.button('Export').click()
  await visit.sees(/journeys:\n {2}welcome-copy:\n[\s\S]*\$gte: 500/, dialog)
  visit.expectComplaint(/^Blocked script execution in '\S+mail-frame.html'/)
})

test("draws a journey, keeps its draft, and does not publish over a colleague's unawares", async () => {
  const { url } = await new Workspace({
    'millrace.yaml': JSON.stringify({ ...PROJECT, journeys: {} }),
  }).serve()
  const journey = `${url}/v1/journeys/spring`
  await post(`${url}/v1/streams/customers`, ndjson([ADA]))
  const visit = await Visit.begin(url, '/journeys')
  const { page } = visit
  const { keyboard } = page
  const dialog = page.getByRole('dialog')
  const focused = (selector: string) => page.locator(`${selector}:focus`).waitFor()
  async function add(where: string, kind: string): Promise<void> {
    await visit.button(new RegExp(`^Add a step ${where}( End)?$`)).press('Enter')
    await visit.button(new RegExp(`^${kind} `), dialog).press('Enter')
    await focused('.journey-panel input')
  }
  await visit.button('New journey').click()
  await focused('dialog input')
  await keyboard.type('spring\n')
  await visit.button('Add a stream').click()
  await visit.field('Stream').selectOption('customers')
  await visit.button('Add a condition').click()
  await page.locator('datalist option[value=tier]').first().waitFor({ state: 'attached' })
  await focused('[placeholder=Field]')
  await keyboard.type('tier')
  await visit.field('Value of condition 1').fill('gold')

  await visit.button(/^Add a step at the start/).click()
  await visit.check('journey-palette')
  await visit.button(/^Email /, dialog).click()
  await focused('.journey-panel input')
  await keyboard.press('Control+a')
  await keyboard.type('hello\n')
  await visit.button(/^hello, subject: Fill this in/).click()
  await focused('[aria-invalid=true]')
  await keyboard.insertText(MARKUP)
  await visit.field('From').fill('shop@example.com')
  await visit.field('Insert a field into Text').selectOption('name')

  await add('after hello', 'Engagement')
  await add('after engagement: No response', 'Random')
  await visit.field('Weight').first().fill('150')
  await add('after random: 75%', 'SMS')
  await visit.field('Text').fill('Look in your inbox')
  await add('after engagement: Responded', 'Split')
  await visit.field('Field of condition 1').fill('points')
  await visit.field('Operator of condition 1').selectOption('is at least')
  await visit.field('Value of condition 1').fill('1000')
  await add('after split: Otherwise', 'Wait')
  await visit.field('Stream').selectOption('orders')
  await visit.field("Event's field 1").fill('customerId')
  await visit.field("Person's field 1").fill('id')
  await add('after wait: Timed out', 'Push')
  await visit.field('Text').fill('Still there?')
  await visit.sees(/1 thing to do before publishing\s+push, to: Fill this in/)
  await visit.check('journey-editor')
  await visit.field('To').fill('{{ device }}')
  await add('after push', 'Emit')
  await visit.field('Stream').fill('callList')
  await add('after push', 'Webhook')
  await add('after hello', 'Delay')
  await visit.field('Length: unit').selectOption('hours')

  await keyboard.press('Escape')
  await focused('[data-box="step delay"] button')
  for (const [key, box] of [
    ['ArrowUp', 'outlet steps/hello/next'],
    ['ArrowDown', 'step delay'],
  ] as const) {
    await keyboard.press(key)
    await focused(`[data-box="${box}"] button`)
  }
  await keyboard.press('Delete')
  await visit.button(/^delay /).waitFor({ state: 'detached' })
  await keyboard.press('Control+z')
  await visit.button('delay Waits 1 hour').waitFor()
  await visit.button(/^fit view$/i).click()
  await page
    .locator('[data-box="outlet steps/split/split/0/next"] .journey-grip')
    .dragTo(visit.button(/^emit /))
  await visit.button(/^Entry /).click()
  await visit.link('Goals').click()
  await visit.button('Add a response').click()
  await visit.field('Message').selectOption('hello')
  await visit.link('Timing').click()
  await visit.button('Sun').click()
  await visit.field('Most messages').fill('500')
  await visit.sees('Draft saved')
  await page.reload()
  await visit.sees('Ready to publish')
  await visit.check('journey-timing')

  await visit.button('Publish').click()
  await visit.button('Publish now').waitFor()
  await post(`${journey}/publish`, JSON.stringify({ steps: { theirs: { delay: '1d' } } }))
  await visit.button('Publish now').click()
  await visit.sees('Somebody else has published version 1 meanwhile', dialog)
  expect((await get(journey)).json.version).toBe(1)
  await visit.button('Publish over version 1').click()
  await focused('main')
  await visit.link('Versions').click()
  await visit.sees('Steps removed: theirs')
  await visit.check('journey-versions')
  const message = { connection: 'mail' }
  expect((await get(journey)).json.definition).toEqual({
    entry: [{ stream: 'customers', where: { tier: 'gold' } }],
    goal: [{ step: 'hello', response: 'click' }],
    window: { days: ['mon', 'tue', 'wed', 'thu', 'fri', 'sat'] },
    rate: '500/h',
    steps: {
      hello: { ...mail(MARKUP, { text: '{{ name }}' }), next: 'delay' },
      delay: { delay: '1h', next: 'engagement' },
      engagement: {
        engagement: { step: 'hello', response: 'open', timeout: '2d' },
        next: 'split',
        else: 'random',
      },
      random: { random: [{ weight: 150, next: 'sms' }, { weight: 50 }] },
      sms: { sms: { ...message, to: '{{ phone }}', text: 'Look in your inbox' } },
      split: { split: [{ where: { points: { $gte: 1000 } }, next: 'emit' }], else: 'wait' },
      wait: { wait: { stream: 'orders', on: { customerId: 'id' }, timeout: '3d' }, else: 'push' },
      push: { push: { ...message, to: '{{ device }}', text: 'Still there?' }, next: 'webhook' },
      webhook: { webhook: message, next: 'emit' },
      emit: { emit: { stream: 'callList' } },
    },
  })
  expect((await get(`${journey}/draft`)).status).toBe(404)
})
