import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { silentLogger } from '../../model/logger.ts'
import { forecast } from '../../project/forecast.ts'
import { libraryOf, type Millrace } from '../../project/library.ts'
import { loadFile } from '../../project/load.ts'
import { Project } from '../../project/project.ts'
import { statusLines } from '../../runtime/status-lines.ts'
import { all, scratchFolder } from '../serving/testing/site.ts'
import { shelfOf } from '../stored/tables.ts'

const ALONE = 'view: { from: customers }'
const JOINED = 'view: { from: customers, join: { orders: { on: { customerId: id } } } }'
const KEPT_CURRENT = '  readers see the old definition, kept current, until the new one takes over'

/** A project whose views change, and that only commands work on. */
class Folder {
  readonly #path = scratchFolder()
  readonly data = join(this.#path, '.millrace')

  async use<Result>(
    views: string,
    work: (millrace: Millrace, project: Project) => Promise<Result>,
  ): Promise<Result> {
    const project = await Project.open((await this.#load(views)).blueprint, this.data, silentLogger)
    try {
      return await work(libraryOf(project, { catchesUp: true, warn() {} }), project)
    } finally {
      await project.close()
    }
  }

  async fill(views: string): Promise<void> {
    await this.use(views, async (millrace) => {
      await millrace.send({ stream: 'customers', records: [{ id: 1, tier: 'gold' }, { id: 2 }] })
      await millrace.send({ stream: 'orders', records: [{ id: 7, customerId: 1 }], wait: true })
    })
    await this.dump(views)
  }

  dump(views: string): Promise<unknown[]> {
    return this.use(views, (millrace) => all(millrace.dump({ view: 'view' })))
  }

  /** Starts the stages, and stops them as soon as the rebuild has been opened. */
  beginRebuild(views: string): Promise<void> {
    return this.use(views, async (_, project) => {
      const { runtime } = project.context
      const paused = new Promise<void>((resolve) =>
        runtime.observe(() => resolve(runtime.setPaused('view', true))),
      )
      await project.start(() => {})
      await paused
    }).then(() => this.use(views, (_, { context }) => context.runtime.setPaused('view', false)))
  }

  async forecast(views: string): Promise<string[]> {
    return forecast((await this.#load(views)).blueprint, this.data)
  }

  #load(views: string): ReturnType<typeof loadFile> {
    const streams = 'streams: { customers: { key: id }, orders: { key: id } }'
    writeFileSync(join(this.#path, 'millrace.yaml'), `${streams}\nviews: { ${views} }\n`)
    return loadFile(this.#path)
  }
}

test('check says what a change will rebuild, and makes or changes no data', async () => {
  const folder = new Folder()
  expect(await folder.forecast(ALONE)).toEqual([])
  expect(existsSync(folder.data)).toBe(false)
  await folder.fill(ALONE)
  const contents = (): Promise<unknown> =>
    folder.use(ALONE, async (_, { context: { runtime } }) => {
      const { store } = runtime.storage
      const states = await (await store.table({ name: 'views' })).scan({ rowsMax: 10 })
      return [readdirSync(folder.data), await store.tables(), states, await runtime.status()]
    })
  const before = await contents()
  expect(await folder.forecast(ALONE)).toEqual([])
  expect(await folder.forecast(`${JOINED}, other: { from: orders }`)).toEqual([
    'view view has changed, and will be rebuilt:',
    '  copies the stored records of customers',
    '  reads from the start: orders',
    '  assembles every document (now 2 documents), and emits those that differ',
    KEPT_CURRENT,
    '',
  ])
  expect(await folder.forecast('view: { from: orders, mode: key-only }')).toEqual(
    expect.arrayContaining([
      '  drops the stored records of customers',
      expect.stringContaining('emits them all'),
    ]),
  )
  expect(await contents()).toEqual(before)
})

test('check passes over data that it cannot read', async () => {
  const folder = new Folder()
  mkdirSync(folder.data)
  writeFileSync(join(folder.data, 'millrace.db'), 'not a database')
  expect(await folder.forecast(JOINED)).toEqual([])
})

test('a command finishes the rebuild that a run has left', async () => {
  const folder = new Folder()
  await folder.fill(ALONE)
  await folder.beginRebuild(JOINED)
  expect((await folder.forecast(JOINED))[0]).toBe('view view is being rebuilt, and goes on with copying.')
  expect((await folder.forecast(ALONE))[0]).toBe(
    'view view has been changed back, so its rebuild will be dropped.',
  )
  const status = await folder.use(JOINED, (_, { context }) => context.runtime.status())
  expect(statusLines(status).join('\n')).toMatch(/^view +copying.* old documents$/m)
  expect(await folder.dump(JOINED)).toEqual([
    { id: 1, tier: 'gold', orders: [{ id: 7, customerId: 1 }] },
    { id: 2, orders: [] },
  ])
  expect(await folder.forecast(JOINED)).toEqual([])
})

test("a variable's value is not stored, and the old definition goes on only under the same value", async () => {
  const excluding = (more = ''): string =>
    `view: { from: customers, where: { tier: { $ne: "\${TIER}" } }${more} }`
  const folder = new Folder()
  vi.stubEnv('TIER', 'a-hidden-value')
  await folder.fill(excluding())
  const definition = await folder.use(excluding(), async (_, { context: { runtime, views } }) => {
    const work = await runtime.storage.store.table(shelfOf(views.named('view').view, 1).work)
    return JSON.stringify(await work.scan({ rowsMax: 10 }))
  })
  expect(definition).toContain('TIER')
  expect(definition).not.toContain('a-hidden-value')
  expect(await folder.forecast(excluding(', shape: nested'))).toContain(KEPT_CURRENT)
  vi.stubEnv('TIER', 'gold')
  const changed = excluding(', join: { orders: { on: { customerId: id } } }')
  expect((await folder.forecast(changed)).at(-2)).toContain('input waits')
  await folder.use(changed, (millrace) => millrace.send({ stream: 'customers', records: [{ id: 3 }] }))
  expect(await folder.dump(changed)).toEqual([
    { id: 2, orders: [] },
    { id: 3, orders: [] },
  ])
})

test('the old definition writes nothing to a stream that has passed to another view', async () => {
  const folder = new Folder()
  await folder.fill('view: { from: customers, to: out }')
  const views = 'view: { from: customers }, other: { from: orders, to: out }'
  const keys = await folder.use(views, async (millrace) => {
    await millrace.send({ stream: 'customers', records: [{ id: 3 }] })
    expect(await all(millrace.dump({ view: 'view' }))).toHaveLength(3)
    return (await all(millrace.read({ stream: 'out' }))).map(({ key }) => key)
  })
  expect(keys).toEqual([{ id: 1 }, { id: 2 }, { id: 7 }])
})
