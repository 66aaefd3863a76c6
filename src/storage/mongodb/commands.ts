// Sends statements in as few commands as the server allows.

import { type ClientSession, type Document, MongoServerError } from 'mongodb'
import { type Collection, guard } from './collections.ts'
import type { Connection } from './connection.ts'
import { COMMAND_BYTES_MAX, packs } from './sizes.ts'
import type { Statement } from './statements.ts'

/** The server takes 100,000 statements in a command, and counting each as this much keeps below that. */
const STATEMENT_BYTES_MIN = 160

/** The server refused one statement, which ends the transaction. */
export class StatementFailed extends MongoServerError {
  readonly statement: Statement

  constructor({ code, errmsg }: Document, statement: Statement) {
    super({ code, errmsg })
    this.statement = statement
  }
}

export async function send(
  connection: Connection,
  session: ClientSession,
  statements: readonly Statement[],
): Promise<void> {
  const { hasBulkWrite, database } = connection
  for (const run of hasBulkWrite ? [statements] : runsOf(statements)) {
    for (const some of packs(run, ({ bytes }) => Math.max(bytes, STATEMENT_BYTES_MIN), COMMAND_BYTES_MAX)) {
      const command = hasBulkWrite ? bulkCommand(database, some) : plainCommand(some)
      const reply = await connection.command(command, { session, admin: hasBulkWrite })
      const failure = (reply.cursor?.firstBatch ?? reply.writeErrors)?.[0]
      if (failure) throw new StatementFailed(failure, some[failure.idx ?? failure.index] as Statement)
    }
  }
}

/** Before MongoDB 8, a command has one kind of statement and one collection. */
function runsOf(statements: readonly Statement[]): Statement[][] {
  const runs: Statement[][] = []
  let last: Statement | undefined
  for (const statement of statements) {
    if (statement.kind !== last?.kind || statement.collection !== last.collection) runs.push([])
    runs.at(-1)?.push(statement)
    last = statement
  }
  return runs
}

function bulkCommand(database: string, statements: readonly Statement[]): Document {
  const collections = [...new Set<Collection>(statements.map(({ collection }) => collection))]
  const ops = statements.map((statement) => {
    const number = collections.indexOf(statement.collection)
    if (statement.kind === 'insert') return { insert: number, document: statement.document }
    if (statement.kind === 'delete') return { delete: number, filter: statement.filter, multi: true }
    return {
      update: number,
      filter: statement.filter,
      updateMods: statement.update,
      upsert: statement.upsert,
    }
  })
  const nsInfo = collections.map((collection) => ({
    ns: `${database}.${collection.name}`,
    ...guard(collection),
  }))
  return { bulkWrite: 1, ops, nsInfo, errorsOnly: true }
}

function plainCommand(statements: readonly Statement[]): Document {
  const { kind, collection } = statements[0] as Statement
  const items = statements.map((statement) => {
    if (statement.kind === 'insert') return statement.document
    if (statement.kind === 'delete') return { q: statement.filter, limit: 0 }
    return { q: statement.filter, u: statement.update, upsert: statement.upsert }
  })
  return {
    [kind]: collection.name,
    [kind === 'insert' ? 'documents' : `${kind}s`]: items,
    ...guard(collection),
  }
}
