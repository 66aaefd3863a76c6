import { createHash, randomUUID } from 'node:crypto'
import { MillraceError, messageOf } from '../../../model/problem.ts'
import {
  BUFFER_BYTES,
  type Capturer,
  type Entry,
  type Follower,
  type FollowRequest,
  type LogPosition,
  PositionLost,
  sizeOf,
} from '../../capture/database.ts'
import { BAD_BINLOG, isAnswer, REPLACED, undecodable } from '../failures.ts'
import { obstacles } from '../obstacles.ts'
import { type Place, type Position, readPosition, writePosition } from '../position.ts'
import { isMariaDb, type Server } from '../server.ts'
import { Charsets } from './charsets.ts'
import { Definitions } from './definitions.ts'
import { Dump } from './dump.ts'
import { Framing } from './events.ts'
import { Interpreter } from './interpreter.ts'
import { Layouts } from './layouts.ts'
import { Subjects } from './subjects.ts'

export async function follow(server: Server, capturer: Capturer, request: FollowRequest): Promise<Follower> {
  const variables = await server.variables()
  const problems = await obstacles(server, variables, request.tables)
  if (problems.length > 0)
    throw new MillraceError('failed', ...problems.map(({ table, ...problem }) => problem))

  const charsets = new Charsets(server.session)
  const subjects = new Subjects(request.tables, charsets, variables.lower_case_table_names !== '0')
  const definitions = new Definitions(server, subjects)
  const layouts = new Layouts(definitions, charsets, isMariaDb(variables))
  const from = request.from === undefined ? await server.status() : readPosition(request.from)
  for (const table of request.tables) await definitions.load(table)

  const first = firstPlace(from, await server.files())
  const follower = new BinlogFollower(await Dump.open(server, first, replicaIdOf(capturer)), request.wake)
  const give = (entries: readonly Entry[]): void => follower.give(entries)
  const serverUuid = variables.server_uuid ?? ''
  const interpreter = new Interpreter({ subjects, layouts, from, first, serverUuid, give })
  const stamp = await follower.run(new Framing(first), interpreter)
  follower.start = request.from ?? writePosition({ ...from, stamp })
  return follower
}

/** From the upper half of the ids, as people give their servers low ones. It is the same on every worker. */
function replicaIdOf({ name, id = randomUUID() }: Capturer): number {
  return 2 ** 31 + (createHash('sha256').update(`${id} ${name}`).digest().readUInt32BE(0) % (2 ** 31 - 1))
}

/** If the rows of a prepared transaction are gone, its commit has the tables read again. */
function firstPlace({ file, offset, rewind }: Position, ends: readonly Place[]): Place {
  const end = ends.find((end) => end.file === file)
  if (!end) throw new PositionLost(`the server no longer has the binlog file "${file}".`)
  if (end.offset < offset) {
    throw new PositionLost(
      `the binlog file "${file}" is shorter than it was: the log was reset or cut short, or this is another server.`,
    )
  }
  return rewind && ends.some((end) => end.file === rewind.file) ? rewind : { file, offset }
}

class BinlogFollower implements Follower {
  start: LogPosition = ''
  readonly #dump: Dump
  readonly #wake: () => void
  #entries: Entry[] = []
  #bytes = 0
  #failure: MillraceError | undefined
  #isClosed = false
  #resume: (() => void) | undefined

  constructor(dump: Dump, wake: () => void) {
    this.#dump = dump
    this.#wake = wake
  }

  /** Goes on in the background. Resolves with the stamp of the first file, once the server has sent its head. */
  run(framing: Framing, interpreter: Interpreter): Promise<string> {
    return new Promise((resolve, reject) => {
      this.#read(framing, interpreter, resolve).catch((error) => {
        this.#failure = explained(error, framing.place)
        this.#dump.close()
        reject(this.#failure)
        if (!this.#isClosed) this.#wake()
      })
    })
  }

  give(entries: readonly Entry[]): void {
    if (this.#isClosed) return
    const wasEmpty = this.#entries.length === 0
    // Of the ends that stand alone, only the last matters.
    const latest = [this.#entries.at(-2), this.#entries.at(-1), entries[0]]
    if (latest.every((entry) => entry?.kind === 'end')) this.#bytes -= sizeOf(this.#entries.pop() as Entry)
    for (const entry of entries) {
      this.#entries.push(entry)
      this.#bytes += sizeOf(entry)
    }
    if (wasEmpty) this.#wake()
  }

  take(): Entry[] {
    const entries = this.#entries
    if (this.#failure && entries.length === 0) throw this.#failure
    if (this.#failure) this.#wake()
    this.#entries = []
    this.#bytes = 0
    this.#resume?.()
    return entries
  }

  /** The server deletes its binlog by age, whoever reads it. */
  confirm(): void {}

  async close(): Promise<void> {
    this.#isClosed = true
    this.#dump.close()
    this.#resume?.()
  }

  async #read(framing: Framing, interpreter: Interpreter, onStamp: (stamp: string) => void): Promise<void> {
    let hasStarted = false
    for (let batch = await this.#dump.next(); batch.length > 0; batch = await this.#dump.next()) {
      for (const event of framing.eventsOf(batch)) {
        if (this.#isClosed) return
        const asking = interpreter.read(event)
        if (asking) await asking
        if (!hasStarted && interpreter.stamp) {
          hasStarted = true
          onStamp(interpreter.stamp)
        }
        if (this.#bytes < BUFFER_BYTES) continue
        await new Promise<void>((resolve) => {
          this.#resume = resolve
        })
      }
    }
    throw new MillraceError('unavailable', {
      code: 'source-unavailable',
      cause: 'the server has stopped sending its binlog, as it does when it shuts down.',
    })
  }
}

export function explained(error: unknown, { file, offset }: Place): MillraceError {
  // MySQL has one number for a log that it cannot read and for a reader that another has replaced.
  if (isAnswer(error, BAD_BINLOG, REPLACED) && error.answer.includes('same server_uuid/server_id')) {
    return new MillraceError('unavailable', {
      code: 'source-unavailable',
      cause: 'another process has begun to read the binlog for this source.',
    })
  }
  if (isAnswer(error, BAD_BINLOG)) {
    return new PositionLost(`the server cannot read its binlog after ${file}:${offset}: ${error.answer}`)
  }
  if (error instanceof MillraceError) return error
  return undecodable(`a malformed event before ${file}:${offset} (${messageOf(error)})`)
}
