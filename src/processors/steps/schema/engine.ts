import { Ajv } from 'ajv'
import { Ajv2019 } from 'ajv/dist/2019.js'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { fullFormats } from 'ajv-formats/dist/formats.js'
import { isObject, type Json } from '../../../model/json.ts'
import { EXACT_KEYWORDS } from './exact-keywords.ts'
import { compilePattern } from './patterns.ts'

export const DRAFTS = { 'draft-07': Ajv, '2019-09': Ajv2019, '2020-12': Ajv2020 }

export type Draft = keyof typeof DRAFTS

export const DEFAULT_DRAFT: Draft = '2020-12'

/** Undefined if `$schema` names one that is not known. */
export function draftOf(schema: Json, otherwise: Draft): Draft | undefined {
  if (!isObject(schema) || schema.$schema === undefined) return otherwise
  const [, name] =
    /^https?:\/\/json-schema\.org\/(?:draft\/)?([\w-]+)\/schema#?$/.exec(String(schema.$schema)) ?? []
  if (name === 'draft-06') return 'draft-07'
  return name !== undefined && Object.hasOwn(DRAFTS, name) ? (name as Draft) : undefined
}

export function engineFor(draft: Draft, allErrors: boolean): Ajv {
  const ajv = new DRAFTS[draft]({
    allErrors,
    ownProperties: true,
    strict: false,
    logger: false,
    validateSchema: false,
    // The library's test of "url" takes time quadratic in the text.
    formats: { ...fullFormats, url: (text) => /^(https?|ftp):\/\/\S+$/i.test(text) && URL.canParse(text) },
    code: { regExp: Object.assign((pattern: string) => compilePattern(pattern), { code: 're2' }) },
  })
  for (const definition of EXACT_KEYWORDS)
    ajv.removeKeyword(definition.keyword as string).addKeyword(definition)
  return ajv
}
