import { BSON, type ClientSession, type Document, MongoServerError } from 'mongodb'
import { COMMAND_BYTES_MAX, MIB, packs } from '../../storage/mongodb/sizes.ts'
import { tooLarge } from './failures.ts'
import { MAJORITY, type Server } from './server.ts'

const STATEMENT_BYTES_MAX = 16 * MIB
/** The server takes 100,000 statements in a command, and counting each as this much keeps below that. */
const STATEMENT_BYTES_MIN = 160

/** Compares text as it is, whatever the collection's own collation. */
export const SIMPLE = { locale: 'simple' } as const

/** Cuts statements into what one command can carry. It refuses a row that no command can. */
export function perCommand<Statement extends Document>(statements: readonly Statement[]): Statement[][] {
  return packs(statements, bytesOf, COMMAND_BYTES_MAX)
}

function bytesOf(statement: Document): number {
  const bytes = BSON.calculateObjectSize(statement)
  if (bytes > STATEMENT_BYTES_MAX) throw tooLarge()
  return Math.max(bytes, STATEMENT_BYTES_MIN)
}

export interface Outcome {
  /** How many documents were found or made. */
  readonly count: number
  /** The statements that failed, each with its `index` and `code`. */
  readonly failures: readonly Document[]
}

/** Runs a command that writes: in the session's transaction, or else until a majority has the change. */
export async function change(server: Server, command: Document, session?: ClientSession): Promise<Outcome> {
  const reply = await server.command(session ? command : { ...command, writeConcern: MAJORITY }, { session })
  if (reply.writeConcernError) throw new MongoServerError(reply.writeConcernError)
  return { count: reply.n, failures: reply.writeErrors ?? [] }
}
