import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Ajv, type AnySchemaObject, MissingRefError, type ValidateFunction } from 'ajv'
import { isObject, type JsonObject } from '../../../model/json.ts'
import { MillraceError, messageOf, type Problem } from '../../../model/problem.ts'
import { type Flaw, inlineDocument, readDocument, type SchemaDocument, subschemasOf } from './documents.ts'
import { DEFAULT_DRAFT, DRAFTS, draftOf, engineFor } from './engine.ts'
import { findingsIn } from './review.ts'
import { withStandIns } from './stand-ins.ts'
import type { Schema } from './validator.ts'

export interface Compiled {
  /** Undefined if a flaw is more than a warning. */
  readonly schema: Schema | undefined
  readonly flaws: readonly Flaw[]
  /** Also those that are missing. */
  readonly files: readonly string[]
}

const FILES_MAX = 500

/** Ends the compiling, once the flaws say why. */
class Flawed extends Error {}

export function compileSchema(source: string | JsonObject, folder: string): Compiled {
  const compiler = new Compiler()
  const { flaws, files } = compiler
  try {
    return { schema: compiler.compile(source, folder), flaws, files }
  } catch (error) {
    compiler.explain(error)
    return { schema: undefined, flaws, files }
  }
}

class Compiler {
  readonly flaws: Flaw[] = []
  readonly files: string[] = []
  readonly #documents: SchemaDocument[] = []
  /** As Ajv takes them, by URI. */
  readonly #admitted = new Map<string, AnySchemaObject>()
  #draft = DEFAULT_DRAFT

  compile(source: string | JsonObject, folder: string): Schema {
    const root =
      typeof source === 'string' ? this.#read(resolve(folder, source)) : inlineDocument(source, folder)
    this.#draft = draftOf(root.value, DEFAULT_DRAFT) ?? DEFAULT_DRAFT
    const ajv = engineFor(this.#draft, true)
    this.#admit(root, root.url.href, ajv)
    const testAll = this.#link(ajv, root.url)
    const quick = engineFor(this.#draft, false)
    for (const [uri, schema] of this.#admitted) quick.addSchema(schema, uri)
    const test = quick.compile({ $ref: root.url.href })
    const schemas = this.#documents.flatMap(({ value }) => [...subschemasOf(value)])
    return {
      test,
      testAll,
      names: new Set(schemas.flatMap(([{ properties }]) => Object.keys(properties ?? {}))),
    }
  }

  explain(error: unknown): void {
    if (error instanceof MissingRefError) {
      const cause = 'this "$ref" leads to no schema.'
      this.#blameRef(error.missingRef, { code: 'bad-ref', cause, fix: 'Check what follows its "#".' })
    } else if (error instanceof MillraceError) {
      this.flaws.push(...error.problems.map((problem) => ({ ...problem, path: [] })))
    } else if (!(error instanceof Flawed)) {
      const why = error instanceof RangeError ? 'its "$ref"s go round in a circle' : messageOf(error)
      const at = this.#documents[0]?.at([]) ?? { path: [] }
      this.flaws.push({
        ...at,
        code: 'bad-schema',
        cause: `the schema cannot be used: ${why}.`,
        fix: 'Correct the schema.',
      })
    }
  }

  /** Ajv names the schemas that it lacks, one at a time. */
  #link(ajv: Ajv, root: URL): ValidateFunction {
    for (;;) {
      try {
        return ajv.compile({ $ref: root.href })
      } catch (error) {
        if (!(error instanceof MissingRefError) || ajv.refs[error.missingSchema]) throw error
        this.#admit(this.#follow(error.missingSchema, root), error.missingSchema, ajv)
      }
    }
  }

  #read(file: string): SchemaDocument {
    if (this.files.push(file) > FILES_MAX) throw new Error(`it has more than ${FILES_MAX} files`)
    return readDocument(file)
  }

  #admit(document: SchemaDocument, uri: string, ajv: Ajv): void {
    this.#documents.push(document)
    const { value } = document
    const schema = withStandIns(isObject(value) ? withoutDraft(value) : value)
    const findings = draftOf(value, this.#draft) === this.#draft ? findingsIn(schema, ajv) : [WRONG_DRAFT]
    this.flaws.push(...findings.map((finding) => ({ ...finding, ...document.at(finding.path) })))
    if (findings.some((finding) => !('warning' in finding))) throw new Flawed()
    ajv.addSchema(schema as AnySchemaObject, uri)
    this.#admitted.set(uri, schema as AnySchemaObject)
  }

  #follow(uri: string, root: URL): SchemaDocument {
    const url = this.#localOf(new URL(uri, root).href)
    try {
      if (url.startsWith('file:///')) return this.#read(fileURLToPath(url))
      const fix = 'Save that schema beside this one, and refer to its file.'
      throw new MillraceError('project', {
        code: 'bad-ref',
        cause: `${uri} is not a file, and nothing is fetched.`,
        fix,
      })
    } catch (error) {
      const problem = error instanceof MillraceError ? error.problems[0] : undefined
      if (!problem || problem.place) throw error
      this.#blameRef(uri, problem)
      throw new Flawed()
    }
  }

  /** What stands beside a document's `$id` is taken to stand beside its file. */
  #localOf(url: string): string {
    for (const { value, url: own } of this.#documents) {
      const id = isObject(value) && typeof value.$id === 'string' ? value.$id : ''
      const base = id.slice(0, id.lastIndexOf('/') + 1)
      if (/^https?:/.test(base) && url.startsWith(base))
        return new URL(`./${url.slice(base.length)}`, own).href
    }
    return url
  }

  #blameRef(uri: string, problem: Problem): void {
    const places = this.#documents.flatMap((document) =>
      [...subschemasOf(document.value)].flatMap(([{ $ref }, path]) => {
        const target =
          typeof $ref === 'string' ? $ref.replace(uri.includes('#') ? /^[./]+/ : /^[./]+|#.*/g, '') : ''
        return target !== '' && uri.endsWith(target) ? document.at([...path, '$ref']) : []
      }),
    )
    this.flaws.push({ ...problem, path: [], ...places[0] })
  }
}

/** Ajv would try to load a draft that is spelt in another way than its own. */
function withoutDraft({ $schema: _, ...schema }: JsonObject): JsonObject {
  return schema
}

const WRONG_DRAFT = {
  path: ['$schema'],
  code: 'bad-schema',
  cause: '"$schema" names a draft that is not supported, or not that of the first file.',
  fix: `Use one of ${Object.keys(DRAFTS).join(', ')} in all files, such as "https://json-schema.org/draft/2020-12/schema".`,
}
