import { arrayOf } from './arrays.ts'
import type { Session } from './session.ts'
import { BUILT_IN, TEXT, type ValueType } from './values.ts'

/** How the log names a type that is not built in. For a domain it is the name of the base type. */
export interface TypeName {
  readonly isBuiltIn: boolean
  readonly name: string
}

interface TypeRow extends TypeName {
  readonly oid: number
  readonly isArray: boolean
  /** The type of an array's items, or the base of a domain. Otherwise 0. */
  readonly inner: number
  readonly delimiter: string
}

const IS_ARRAY = `(typtype <> 'd' AND typoutput = 'array_out'::regproc)`
const INNER = `CASE WHEN ${IS_ARRAY} THEN typelem ELSE typbasetype END`
const TYPES = `
  WITH RECURSIVE wanted(oid) AS (
    SELECT unnest($1::oid[]) UNION SELECT ${INNER} FROM wanted JOIN pg_type USING (oid))
  SELECT oid::int8, typname AS name, typnamespace = 'pg_catalog'::regnamespace AS "isBuiltIn",
    ${IS_ARRAY} AS "isArray", (${INNER})::int8 AS inner, typdelim AS delimiter
  FROM wanted JOIN pg_type USING (oid)`

/** The server's types by OID. What an OID stands for never changes, so each is asked for once. */
export class Types {
  readonly #catalog: Session
  readonly #known = new Map<number, ValueType>()

  constructor(catalog: Session) {
    this.#catalog = catalog
  }

  has(oid: number): boolean {
    return this.#known.has(oid)
  }

  get(oid: number): ValueType {
    const type = this.#known.get(oid)
    if (!type) throw new Error(`The type ${oid} was not loaded.`)
    return type
  }

  /** @param names What the log says of the types, which is all that is left of one that has been dropped. */
  async load(oids: readonly number[], names?: ReadonlyMap<number, TypeName>): Promise<void> {
    const missing = [...new Set(oids)].filter((oid) => !this.has(oid))
    if (missing.length === 0) return
    const rows = new Map((await this.#catalog.select<TypeRow>(TYPES, missing)).map((row) => [row.oid, row]))
    const typeOf = (oid: number): ValueType => {
      const row = rows.get(oid)
      if (!row) return droppedType(names?.get(oid))
      if (row.isArray) return arrayOf(typeOf(row.inner), row.delimiter)
      return row.inner === 0 ? baseType(row) : typeOf(row.inner)
    }
    for (const oid of missing) this.#known.set(oid, typeOf(oid))
  }
}

function baseType({ isBuiltIn, name }: TypeName): ValueType {
  return (isBuiltIn && BUILT_IN.get(name)) || TEXT
}

/** The server names an array type after its items, with an underscore in front. */
function droppedType(type: TypeName | undefined): ValueType {
  if (!type) return TEXT
  if (!type.name.startsWith('_')) return baseType(type)
  return arrayOf(baseType({ ...type, name: type.name.slice(1) }), ',')
}
