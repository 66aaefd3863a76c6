import type { Catalog } from '../../streams/catalog.ts'
import type { FormPart, FormProtocol } from '../route.ts'
import { logicalId, refusal, streamNamed } from './fields.ts'

const FIELDS = {
  dl_document_name: { type: 'string', description: 'A stream of the catalog.' },
  dl_from_logical_id: { type: 'string', description: 'The sender, such as lid://acme.wms.one.' },
  file: {
    type: 'string',
    contentMediaType: 'application/octet-stream',
    description: 'NDJSON: compressed with zlib or gzip, or plain.',
  },
}

const TABLE_TYPE = /^text\/(csv|tab-separated-values)/i

/** Infor's Batch Ingestion API. */
export function batchIngestion(catalog: Catalog): FormProtocol {
  return {
    fields: FIELDS,
    read(parts) {
      const textOf = (field: keyof typeof FIELDS): string => partNamed(field, parts).content.toString()
      const stream = streamNamed(textOf('dl_document_name'), 'dl_document_name', catalog)
      logicalId(textOf('dl_from_logical_id'), 'dl_from_logical_id')
      const { filename, contentType = '', content } = partNamed('file', parts)
      // Without a hint, a file that begins with broken JSON could be taken for a table.
      const hint = TABLE_TYPE.test(contentType) ? contentType : 'application/x-ndjson'
      return { input: { stream }, file: { name: filename, contentType: hint, content } }
    },
    refusalFields: (message) => ({ errors: [{ message }] }),
  }
}

function partNamed(field: string, parts: readonly FormPart[]): FormPart {
  const [part, second] = parts.filter(({ name }) => name === field)
  if (part && !second) return part
  const cause = `the form has ${part ? 'more than one' : 'no'} part named "${field}".`
  throw refusal('bad-form', cause, `Send one each of ${Object.keys(FIELDS).join(', ')}.`)
}
