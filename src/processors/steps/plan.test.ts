import { expect, it } from 'vitest'
import { planned } from './testing/rig.ts'

const PEOPLE = {
  key: ['id'],
  variation: ['meta', 'v'],
  deleted: ['gone'],
  deletedValue: 'Y',
  archived: ['old'],
  tombstones: 'delete',
  fields: new Map([
    ['id', 'integer'],
    ['email', 'string'],
    ['born', 'date'],
    ['tags', 'json'],
    ['password', 'string'],
  ]),
}

const told = ({ findings }) =>
  findings.map(({ code, path, warning }) => `${warning ? 'warning' : 'error'} ${code} ${path.join('/')}`)

it.each([
  [{ drop: ['id'] }, 'error key-field drop/0'],
  [{ mask: { 'id.part': {} } }, 'error key-field mask/id.part'],
  [{ rename: { id: 'meta.id' } }, 'error key-field rename/id'],
  [{ rename: { 'id.part': 'part' } }, 'error key-field rename/id.part'],
  [{ rename: { email: 'id' } }, 'error contested-field rename/email'],
  [{ rename: { a: 'c', b: 'c' } }, 'error contested-field rename/b'],
  [{ drop: ['meta'] }, 'error needed-field drop/0'],
  [{ rename: { email: 'meta' } }, 'error needed-field rename/email'],
  [{ hash: ['gone'] }, 'error needed-field hash/0'],
  [{ pick: ['email'], drop: ['email'] }, 'error contradicting-steps pick/0'],
  [{ pick: ['email'], hash: ['born'] }, 'error contradicting-steps hash/0'],
  [{ pick: ['email'], drop: ['born'] }, 'warning contradicting-steps drop/0'],
  [{ mask: ['email'], hash: ['email'] }, 'error contradicting-steps hash/0'],
  [{ drop: ['tags'], rename: { 'tags.a': 'a' } }, 'error contradicting-steps rename/tags.a'],
  [{ hash: ['tags'], rename: { 'tags.a': 'a' } }, 'error contradicting-steps rename/tags.a'],
  [{ hash: ['contact'], rename: { email: 'contact' } }, 'error renamed-field hash/0'],
  [{ where: { contact: 'x' }, rename: { email: 'contact' } }, 'warning renamed-field where'],
  [{ drop: ['pasword'] }, 'warning unknown-field drop/0'],
  [{ mask: ['Email'] }, 'warning unknown-field mask/0'],
  [{ hash: ['tagz.name'] }, 'warning unknown-field hash/0'],
  [{ where: { emial: 'x' } }, 'warning unknown-field where'],
  [{ drop: ['cards[*].number'] }, 'warning odd-field drop/0'],
  [{ drop: ['phones.0'] }, 'warning odd-field drop/0'],
  [{ where: { email: { $like: 'x' } } }, 'error unknown-operator where/email/$like'],
  [{ hashKey: 'hush' }, 'error no-effect hashKey'],
])('reports %j', (settings, finding) => {
  expect(told(planned(settings, PEOPLE))).toEqual([finding])
})

it.each([
  { pick: ['email', 'tags'], drop: ['tags.a'], hash: ['id'], rename: { id: 'key', meta: 'm' } },
  { drop: ['password', 'passwords', 'old', 'unlisted'], rename: { unlisted2: 'password' } },
  { mask: ['email'], rename: { email: 'born', born: 'email' } },
  { rename: { 'meta.v': 'version', 'id.a': 'id.b', email: 'meta.email' } },
  { rename: { email: 'meta.email' } },
])('accepts %j', (settings) => {
  expect(told(planned(settings, PEOPLE))).toEqual([])
})

it('refuses steps, and only steps, on a key-only view', () => {
  const input = { derivation: { heads: ['people'], added: undefined, keyOnly: true } }
  expect(told(planned({ drop: ['a'] }, input))).toEqual(['error no-records drop'])
  expect(told(planned({}, input))).toEqual([])
})

it('carries the definition through the steps', () => {
  const settings = {
    drop: ['password', 'old'],
    mask: ['born'],
    hash: ['id', 'tags'],
    rename: { id: 'ref', meta: 'm', gone: 'flags.gone' },
  }
  expect(planned(settings, { ...PEOPLE, isCaptured: true }).output).toEqual({
    name: 'people',
    key: ['ref'],
    keyless: false,
    variation: ['m', 'v'],
    deleted: ['flags', 'gone'],
    deletedValue: 'Y',
    tombstones: 'delete',
    fields: new Map([
      ['ref', 'string'],
      ['email', 'string'],
      ['born', 'string'],
      ['tags', 'json'],
    ]),
  })
  expect([...planned({ pick: ['born'] }, PEOPLE).output.fields.keys()]).toEqual(['id', 'born'])
})

it("keeps a view's derivation only where it still holds", () => {
  const derivationAfter = (settings, heads) =>
    planned(settings, { derivation: { heads, added: [], keyOnly: false } }).output.derivation?.heads
  expect(derivationAfter({ where: { a: 1 } }, ['a'])).toEqual(['a'])
  expect(derivationAfter({ hash: ['id'] }, ['a'])).toBeUndefined()
  expect(derivationAfter({ hash: ['id'] }, ['a', 'b'])).toEqual(['a', 'b'])
})

it('describes the steps in their order, without the secret', () => {
  const settings = {
    rename: { a: 'b' },
    hash: ['id'],
    hashKey: 'hush',
    mask: ['c'],
    drop: ['a.x'],
    pick: ['a', 'c'],
    validate: 'person.json',
    where: { a: 1 },
  }
  expect(planned(settings, { key: ['id'] }).sentences).toEqual([
    'keeps records where a is 1',
    'validates against person.json',
    'picks a, c, id',
    'drops a.x',
    'masks c',
    'hashes id with HMAC-SHA-256',
    'renames a to b',
  ])
})
