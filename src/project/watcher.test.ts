import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { readText } from '../formats/text-file.ts'
import { Watcher } from './watcher.ts'

/** A project whose file `main` names the others, with the text of all as its result. */
class Folder {
  readonly root = mkdtempSync(join(tmpdir(), 'millrace-'))
  /** Each is called once, when a load has read the files. */
  readonly duringLoads = []
  followsLinks = false

  constructor() {
    onTestFinished(() => rmSync(this.root, { recursive: true }))
    this.write('main', 'a b')
    this.write('a', '1')
    this.write('b', '2')
  }

  path = (name) => join(this.root, name)
  write = (name, text) => writeFileSync(this.path(name), text)
  remove = (name) => rmSync(this.path(name), { recursive: true })

  renameOver(name, text) {
    this.write('temporary', text)
    renameSync(this.path('temporary'), this.path(name))
  }

  /** As Kubernetes updates a mounted ConfigMap. */
  mount(version, files) {
    mkdirSync(this.path(version))
    const links = [['..data', version]]
    for (const [name, text] of Object.entries(files)) {
      this.write(`${version}/${name}`, text)
      links.push([name, `..data/${name}`])
    }
    for (const [name, target] of links) {
      symlinkSync(target, this.path('link'))
      renameSync(this.path('link'), this.path(name))
    }
  }

  /** Takes one step before each poll, and some quiet polls after them. Gives all that the watcher told. */
  async watch(...steps) {
    const done = new AbortController()
    const pending = [...steps, ...Array(8).fill(), () => done.abort()]
    let elapsedMs = 0
    const clock = {
      nowMs: () => elapsedMs,
      monotonicMs: () => elapsedMs,
      after(delayMs, wake) {
        const timer = setImmediate(() => {
          elapsedMs += delayMs
          pending.shift()?.()
          wake()
        })
        return () => clearImmediate(timer)
      },
    }
    const watcher = new Watcher(async () => this.#load(), clock, done.signal)
    const told = [await watcher.begin()]
    try {
      for (;;) {
        const { files, version } = await watcher.nextEdit()
        if (version?.outcome.status === 'fulfilled') watcher.adopt(version)
        const result = version ? (version.outcome.value ?? 'refused') : 'as it runs'
        told.push(`${files.map((file) => basename(file))}: ${result}`)
      }
    } catch (error) {
      if (!done.signal.aborted) throw error
    }
    return told
  }

  #load() {
    const paths = readText(this.path('main')).split(' ').map(this.path)
    const texts = paths.map((path) => readText(this.followsLinks ? realpathSync(path) : path))
    this.duringLoads.shift()?.()
    return texts.join('+')
  }
}

const REST = Array(3).fill()

test.each([
  ['a write of the same size', (f) => [() => f.write('a', '3')], ['a: 3+2']],
  ['a rename over the file', (f) => [() => f.renameOver('a', '3')], ['a: 3+2']],
  ['truncate, then write', (f) => [() => f.write('a', ''), () => f.write('a', '3')], ['a: 3+2']],
  ['delete, then create', (f) => [() => f.remove('a'), () => f.write('a', '3')], ['a: 3+2']],
  ['several files in a row', (f) => [() => f.write('a', '3'), () => f.write('b', '4')], ['a,b: 3+4']],
  [
    'swapped links',
    (f) => [() => f.mount('v1', { a: '1', b: '2' }), ...REST, () => f.mount('v2', { a: '1', b: '5' })],
    ['b: 1+5'],
  ],
  ['the same content', (f) => [() => f.write('a', '1'), ...REST, () => f.renameOver('main', 'a b')], []],
  ['a file that is not read', (f) => [() => f.write('c', '3')], []],
  [
    'a file that is no longer read',
    (f) => [() => f.write('main', 'a'), ...REST, () => f.write('b', '9')],
    ['main: 1'],
  ],
  [
    'a missing file that is then made',
    (f) => [() => f.write('main', 'a c'), ...REST, () => f.write('c', '7')],
    ['main: refused', 'c: 1+7'],
  ],
  [
    'a file that is gone for long',
    (f) => [() => f.remove('main'), ...REST, () => f.write('main', 'a b'), ...REST, () => f.write('b', '9')],
    ['main: refused', 'main: as it runs', 'b: 1+9'],
  ],
  [
    'a second save of what was refused',
    (f) => [() => f.write('main', 'c'), ...REST, () => f.renameOver('main', 'c')],
    ['main: refused', 'main: refused'],
  ],
])('%s', async (_, steps, told) => {
  const folder = new Folder()
  expect(await folder.watch(...steps(folder))).toEqual(['1+2', ...told])
})

test('an edit during the first load is in its result', async () => {
  const folder = new Folder()
  folder.duringLoads.push(() => folder.write('a', '3'))
  expect(await folder.watch()).toEqual(['3+2'])
})

test.each(['a', 'c'])('an edit of %s during a later load is in its result', async (name) => {
  const folder = new Folder()
  folder.write('c', '1')
  const edit = () => {
    folder.write('main', name)
    folder.duringLoads.push(() => folder.write(name, '8'))
  }
  expect(await folder.watch(edit)).toEqual(['1+2', 'main: 8'])
})

test('the same files behind another link are no edit, and are watched from then on', async () => {
  const folder = new Folder()
  folder.followsLinks = true
  folder.mount('v1', { a: '1', b: '2' })
  const swap = (from, to, b) => () => {
    folder.mount(to, { a: '1', b })
    folder.remove(from)
  }
  expect(await folder.watch(swap('v1', 'v2', '2'), ...REST, swap('v2', 'v3', '6'))).toEqual([
    '1+2',
    'a,b: 1+6',
  ])
})
