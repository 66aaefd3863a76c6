import {
  createHash,
  createHmac,
  pbkdf2,
  randomBytes,
  type ScryptOptions,
  scrypt,
  timingSafeEqual,
} from 'node:crypto'
import { promisify } from 'node:util'
import { type PasswordHash, parseHash, SCRYPT_WORK_BYTES_MAX } from './hash-format.ts'
import { Turns } from './turns.ts'

/** Takes 32 MiB. */
const COST = { scheme: 'scrypt', costLog2: 15, blockSize: 8, lanes: 1 } as const
const SALT_BYTES = 16
const KEY_BYTES = 32

/** One for the process. It leaves two of the four threads of Node's pool to files and their syncs. */
const processTurns = new Turns({ runningMax: 2, waitingMax: 1024, waitingPerSourceMax: 256 })

/** `busy`: too many checks wait, and this one was not made. */
export type Verdict = 'right' | 'wrong' | 'busy'

/** Gives `scrypt.<log2 of the cost>.<block size>.<lanes>.<salt>.<key>`. */
export async function hashPassword(password: string | Buffer): Promise<string> {
  const salt = randomBytes(SALT_BYTES)
  const key = await derive(password, { ...COST, salt, key: Buffer.alloc(KEY_BYTES) })
  return [
    COST.scheme,
    COST.costLog2,
    COST.blockSize,
    COST.lanes,
    salt.toString('base64url'),
    key.toString('base64url'),
  ].join('.')
}

/** Checks users' passwords. The time that a refusal takes does not tell whether the user exists. */
export class Passwords {
  readonly #hashes = new Map<string, PasswordHash>()
  readonly #decoys: readonly PasswordHash[]
  readonly #turns: Turns
  readonly #secret = randomBytes(KEY_BYTES)
  /** The fingerprints of the attempts that proved right, one for each user, so that a fleet pays for one check. */
  readonly #proven = new Map<string, Buffer>()
  /** By fingerprint. Equal attempts share a check. */
  readonly #checking = new Map<string, Promise<Verdict>>()

  /** Each hash must have passed `passwordHash`. */
  constructor(hashes: Iterable<readonly [user: string, hash: string]>, turns: Turns = processTurns) {
    for (const [user, text] of hashes) {
      const hash = parseHash(text)
      if (!hash) throw new Error(`The password of ${JSON.stringify(user)} is not a hash.`)
      this.#hashes.set(user, hash)
    }
    this.#decoys = [...this.#hashes.values()]
    this.#turns = turns
  }

  /** Sources, such as remote addresses, take turns. */
  async verify(user: string, password: string | Buffer, source = ''): Promise<Verdict> {
    const fingerprint = this.#fingerprint(user, password)
    const key = fingerprint.toString('base64')
    const shared = this.#checking.get(key)
    if (shared) return shared
    // Even for a proven password. Otherwise `busy` would mean `wrong`, and guesses would cost nothing.
    if (!this.#turns.hasRoomFor(source)) return 'busy'
    const proven = this.#proven.get(user)
    if (proven && timingSafeEqual(proven, fingerprint)) return 'right'
    const checking = this.#turns
      .run(source, () => this.#check(user, password, fingerprint))
      .then((verdict) => verdict ?? 'busy')
      .finally(() => this.#checking.delete(key))
    this.#checking.set(key, checking)
    return checking
  }

  async #check(user: string, password: string | Buffer, fingerprint: Buffer): Promise<Verdict> {
    // An unknown name always costs what one and the same user does, as users' hashes may differ in cost.
    const decoy = this.#decoys[this.#fingerprint(user, '').readUInt32BE() % this.#decoys.length]
    const hash = this.#hashes.get(user) ?? decoy
    if (!hash || !timingSafeEqual(await derive(password, hash), hash.key) || !this.#hashes.has(user))
      return 'wrong'
    this.#proven.set(user, fingerprint)
    return 'right'
  }

  #fingerprint(user: string, password: string | Buffer): Buffer {
    return createHmac('sha256', this.#secret).update(JSON.stringify(user)).update(password).digest()
  }
}

async function derive(password: string | Buffer, hash: PasswordHash): Promise<Buffer> {
  const { salt, key } = hash
  switch (hash.scheme) {
    case 'scrypt': {
      const options = {
        N: 2 ** hash.costLog2,
        r: hash.blockSize,
        p: hash.lanes,
        maxmem: 2 * SCRYPT_WORK_BYTES_MAX,
      }
      return promisify<string | Buffer, Buffer, number, ScryptOptions, Buffer>(scrypt)(
        password,
        salt,
        key.length,
        options,
      )
    }
    case 'pbkdf2-sha512':
      return promisify(pbkdf2)(password, salt, hash.iterations, key.length, 'sha512')
    case 'sha512':
      return createHash('sha512').update(password).update(salt).digest()
  }
}
