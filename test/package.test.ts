import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, it } from 'vitest'
import { CHECKOUT, freshClone, INSTALL_TIMEOUT_MS, shell, suiteFolder } from './support/clone.ts'

const DOCUMENT = { id: 1, name: 'Harbour Café', orders: [{ id: 7, cafeId: 1 }] }

const folder = suiteFolder()
let clone: string

/** Each gives what follows `npm install`. */
const SOURCES = {
  async 'npm pack'(): Promise<string> {
    await shell('npm ci --ignore-scripts', clone)
    const data = join(clone, 'examples', 'shop', '.millrace')
    mkdirSync(data, { recursive: true })
    writeFileSync(join(data, 'left-by-a-run'), '')
    const tarball = (await shell('npm pack --silent', clone)).trim()
    return join(clone, tarball)
  },
  'a git URL': async (): Promise<string> => `git+${pathToFileURL(clone)}`,
}

beforeAll(async () => {
  clone = await freshClone(folder)
})

/** Each takes a build, so CI tries each with another version of Node. */
const { INSTALL_FROM } = process.env
const tried = Object.entries(SOURCES).filter(([name]) => name === (INSTALL_FROM ?? name))

describe.each(tried)('installed from %s', (name, source) => {
  const app = join(folder, name)

  beforeAll(async () => {
    cpSync(new URL('support/consumer', import.meta.url), app, { recursive: true })
    writeFileSync(join(app, 'package.json'), JSON.stringify({ private: true, type: 'module' }))
    await shell(`npm install "${await source()}"`, app)
  }, INSTALL_TIMEOUT_MS)

  it('holds only what users need', () => {
    const installed = join(app, 'node_modules', 'millrace')
    const top = readdirSync(installed).filter((entry) => !['README.md', 'node_modules'].includes(entry))
    expect(top.sort()).toEqual([
      'CONTRIBUTING.md',
      'LICENSE',
      'dist',
      'docs',
      'examples',
      'millrace.schema.json',
      'package.json',
    ])
    const built = readdirSync(join(installed, 'dist'), { recursive: true, encoding: 'utf8' })
    expect(built.filter((path) => path.includes('.test.') || path.split(sep).includes('testing'))).toEqual([])
    const code = built.filter((path) => path.endsWith('.js'))
    const textOf = (path: string): string => readFileSync(join(installed, 'dist', path), 'utf8')
    expect(code.filter((path) => /^\/\/ src\/.*(\.test\.|\/testing\/)/m.test(textOf(path)))).toEqual([])
  })

  it('holds the examples, without their data folders', () => {
    const shop = readdirSync(join(app, 'node_modules', 'millrace', 'examples', 'shop'))
    expect(shop).toContain('millrace.yaml')
    expect(shop).not.toContain('.millrace')
  })

  it('holds the licences of the code that is bundled', () => {
    const licences = readFileSync(join(app, 'node_modules', 'millrace', 'dist', 'LICENSES.txt'), 'utf8')
    expect(licences).toMatch(/^== zod \S+\s+MIT License/m)
  })

  it('joins documents and runs a script through the command', async () => {
    const millrace = `"${join(app, 'node_modules', '.bin', 'millrace')}"`
    await shell(`${millrace} send cafes cafes.csv`, app)
    await shell(`${millrace} send orders orders.ndjson`, app)
    await shell(`${millrace} run --until-idle`, app)
    expect(JSON.parse(await shell(`${millrace} dump regulars`, app))).toEqual(DOCUMENT)
    const label = { key: { id: 1 }, payload: { label: 'HARBOUR CAFÉ' } }
    expect(JSON.parse(await shell(`${millrace} read labels`, app))).toEqual(label)
  })

  it('joins documents through the library, in a program that type-checks', async () => {
    const tsc = join(CHECKOUT, 'node_modules', 'typescript', 'bin', 'tsc')
    const nodeTypes = `--types node --typeRoots "${join(CHECKOUT, 'node_modules', '@types')}"`
    await shell(`node "${tsc}" --strict --module nodenext --target es2023 ${nodeTypes} main.ts label.ts`, app)
    const output = JSON.parse(await shell('node main.js', app))
    expect(output).toEqual({ accepted: 1, document: DOCUMENT, refused: true })
  })
})
