// Node's own `Response.formData()` refuses the forms of .NET's HttpClient, whose names have no quotes,
// and turns a compressed part into text if it has no file name.

import { MIMEType } from 'node:util'
import type { FormPart } from '../compat/route.ts'
import { HttpError } from './errors.ts'

const PARTS_MAX = 100
const HEAD_BYTES_MAX = 8192
const BLANK_LINE = '\r\n\r\n'

/** The text that divides the parts of a request with this content type. Throws if that is no form. */
export function boundaryOf(contentType = ''): string {
  const boundary = parameterOf(contentType, 'boundary')
  if (boundary && /^multipart\/form-data\s*;/i.test(contentType)) return boundary
  const message = 'The body must be multipart/form-data with a boundary. Send a form, as with curl -F.'
  throw new HttpError(415, 'unsupported-type', message)
}

/** The parts of a form (RFC 7578). They share the body's memory. */
export function partsOf(body: Buffer, boundary: string): FormPart[] {
  const delimiter = Buffer.from(`\r\n--${boundary}`)
  const opening = delimiter.subarray(2)
  const first = body.indexOf(opening)
  if (first === -1) throw badForm('does not hold the boundary that its Content-Type names')
  const parts: FormPart[] = []
  for (let start = first + opening.length; body.toString('latin1', start, start + 2) !== '--'; ) {
    const end = body.indexOf(delimiter, start)
    if (end === -1) throw badForm('has no closing boundary, so it may be cut short')
    if (parts.push(partOf(body.subarray(start, end))) > PARTS_MAX)
      throw badForm(`has over ${PARTS_MAX} parts`)
    start = end + delimiter.length
  }
  return parts
}

function partOf(bytes: Buffer): FormPart {
  const headEnd = bytes.subarray(0, HEAD_BYTES_MAX).indexOf(BLANK_LINE)
  const head = bytes.toString('utf8', 0, Math.max(headEnd, 0))
  const disposition = /^content-disposition:(.*)/im.exec(head)?.[1] ?? ''
  const name = parameterOf(disposition, 'name')
  if (name === undefined) throw badForm('has a part without a name in its Content-Disposition')
  return {
    name,
    filename: parameterOf(disposition, 'filename'),
    contentType: /^content-type:(.*)/im.exec(head)?.[1]?.trim(),
    content: bytes.subarray(headEnd + BLANK_LINE.length),
  }
}

/** Both headers spell their parameters as a media type does. */
function parameterOf(header: string, name: string): string | undefined {
  return new MIMEType(`any/any${header.replace(/^[^;]*/, '')}`).params.get(name) ?? undefined
}

function badForm(complaint: string): HttpError {
  return new HttpError(
    400,
    'bad-form',
    `The form ${complaint}. Nothing was stored. Correct it and send it again.`,
  )
}
