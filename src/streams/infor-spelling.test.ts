import { expect, test } from 'vitest'
import { Catalog, checkStreams } from './catalog.ts'
import { parseJsonPath } from './json-path.ts'
import { streamsSettings } from './settings.ts'

function entryOf(settings: object) {
  return new Catalog(streamsSettings.parse({ Stock: settings }), [], []).get('Stock')
}

function findingsOf(settings: object): string[] {
  const found: string[] = []
  checkStreams(streamsSettings.parse({ Stock: settings }), ({ path, code, warning }) => {
    found.push(`${path.slice(1).join('.')} ${code}${warning ? ' (warning)' : ''}`)
  })
  return found
}

test.each([
  ['$.id', ['id']],
  ['$.größe-2', ['größe-2']],
  ['$.a.b', ['a', 'b']],
  ["$['a b']", ['a b']],
  ['$["a.b"].c', ['a.b', 'c']],
  ["$.['it\\'s']", ["it's"]],
  ['$.lines[0].n', ['lines', 0, 'n']],
])('the JSON path %s leads to one field', (text, path) => {
  expect(parseJsonPath(text)).toEqual(path)
})

test('no other text is taken for such a path', () => {
  const texts = [
    '',
    '$',
    'id',
    '$id',
    '$.',
    '$..id',
    '$.*',
    '$[0]',
    '$.a[*]',
    '$.a b',
    "$['a','b']",
    '$[?(@.a)]',
  ]
  expect(texts.filter((text) => parseJsonPath(text))).toEqual([])
})

test("Infor's spelling gives the same entry as ours", () => {
  const theirs = {
    IdentifierPaths: ['$.site', "$['item no']"],
    VariationPath: '$.meta.version',
    TimestampPath: '$.changedAt',
    DeleteIndicator: { path: '$.status', value: 'D' },
    ArchiveIndicator: { path: '$.meta.live', value: false },
    AdditionalProperties: { owner: { team: 'wms' } },
  }
  const ours = {
    key: ['site', 'item no'],
    variation: 'meta.version',
    fields: { changedAt: 'timestamp' },
    deleted: { field: 'status', value: 'D' },
    archived: { field: 'meta.live', value: false },
  }
  expect(findingsOf(theirs)).toEqual([])
  expect(entryOf(theirs)).toEqual(entryOf(ours))
  expect(entryOf(ours)).toMatchObject({ deleted: ['status'], deletedValue: 'D', archivedValue: false })
})

test('a type in `fields` holds against TimestampPath', () => {
  expect(entryOf({ TimestampPath: '$.at', fields: { at: 'string' } }).fields.get('at')).toBe('string')
})

test.each([
  [{ IdentifierPaths: ['$.id'], key: 'id' }, 'IdentifierPaths both-spellings'],
  [{ VariationPath: '$.v', variation: 'v' }, 'VariationPath both-spellings'],
  [{ DeleteIndicator: { path: '$.d', value: 1 }, deleted: 'd' }, 'DeleteIndicator both-spellings'],
  [{ ArchiveIndicator: { path: '$.a', value: 1 }, archived: 'a' }, 'ArchiveIndicator both-spellings'],
  [{ IdentifierPaths: ['$.id', '$.a.b'] }, 'IdentifierPaths.1 nested-key'],
  [{ IdentifierPaths: ['id'] }, 'IdentifierPaths.0 bad-json-path'],
  [{ IdentifierPaths: ['$.id', "$['id']"] }, 'IdentifierPaths repeated-key-field'],
  [{ IdentifierPaths: ['$.id'], keyless: true }, 'keyless keyless-with-key'],
  [{ VariationPath: '' }, 'VariationPath bad-json-path'],
  [{ DeleteIndicator: { path: '$..d', value: 1 } }, 'DeleteIndicator.path bad-json-path'],
  [{ TimestampPath: '$.meta.at' }, 'TimestampPath no-effect (warning)'],
  [
    { AdditionalProperties: { VariationPath: '$.v' } },
    'AdditionalProperties.VariationPath no-effect (warning)',
  ],
])('%j is reported', (settings, finding) => {
  expect(findingsOf(settings)).toEqual([finding])
})
