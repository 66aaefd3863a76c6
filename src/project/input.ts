import { type ZodObject, type ZodType, z } from 'zod'
import { isObject, type JsonObject } from '../model/json.ts'
import { MillraceError } from '../model/problem.ts'
import { findingsOf } from '../model/validate.ts'
import type { ProjectOperation } from './features.ts'

export type JsonSchema = z.core.JSONSchema.JSONSchema

const PROBLEMS_MAX = 20
const ITEMS_PER_TRY = 1000

const inputs = new WeakMap<ProjectOperation, ZodObject>()

export function parseInput(operation: ProjectOperation, input: unknown): Record<string, unknown> {
  const schema = inputs.get(operation) ?? operation.input(z)
  inputs.set(operation, schema)
  const faulty = upToFirstFault(schema, input)
  const result = faulty ? undefined : schema.safeParse(input)
  if (result?.success) return result.data
  const findings = findingsOf(schema, faulty ?? input, PROBLEMS_MAX)
  throw new MillraceError('usage', ...findings.map(({ code, cause, fix }) => ({ code, cause, fix })))
}

/** Zod notes every wrong item of a list, so a long one is tried in parts. Undefined unless a part is wrong. */
function upToFirstFault({ shape }: ZodObject, input: unknown): JsonObject | undefined {
  if (!isObject(input)) return undefined
  let cut: JsonObject | undefined
  for (const [name, field] of Object.entries(shape)) {
    const list = input[name]
    if (!Array.isArray(list) || list.length <= ITEMS_PER_TRY) continue
    let end = ITEMS_PER_TRY
    while (end < list.length && field.safeParse(list.slice(end - ITEMS_PER_TRY, end)).success)
      end += ITEMS_PER_TRY
    if (end < list.length) cut = { ...(cut ?? input), [name]: list.slice(0, end) }
  }
  return cut
}

/** The type and description of each field of the input, from which hosts make options and parameters. */
export function inputFields(operation: ProjectOperation): Record<string, JsonSchema> {
  return jsonSchemaOf(operation.input(z), 'input').properties as Record<string, JsonSchema>
}

export function outputSchema(operation: ProjectOperation): JsonSchema {
  return jsonSchemaOf(operation.output(z), 'output')
}

function jsonSchemaOf(schema: ZodType, io: 'input' | 'output'): JsonSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    // In OpenAPI this would mean that a request must leave the field out.
    override: ({ jsonSchema }) => delete jsonSchema.readOnly,
  })
  return described
}
