import { createPrivateKey, X509Certificate } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { createSecureContext, type TlsOptions } from 'node:tls'
import type { Logger } from '../../model/logger.ts'
import { MillraceError, messageOf } from '../../model/problem.ts'
import type { TlsSettings } from '../settings.ts'

type Part = 'cert' | 'key' | 'clientCa'

const CERTIFICATE_FIX = 'Give a PEM file, which has the line -----BEGIN CERTIFICATE-----.'
const KEY_FIX = 'Give a PEM file with a private key. If the key is encrypted, check mqtt.tls.passphrase.'

/** Reads and checks the files under `tls`. Throws a `MillraceError` that names the one at fault. */
export async function loadTls(settings: TlsSettings, folder: string): Promise<TlsOptions & { cert: string }> {
  const { passphrase, clientCa } = settings
  const cert = await readPem('cert', settings.cert, folder)
  const key = await readPem('key', settings.key, folder)
  const ca = clientCa === undefined ? undefined : await readPem('clientCa', clientCa, folder)
  const certificate = parsed('cert', CERTIFICATE_FIX, () => new X509Certificate(cert))
  // Without a passphrase, OpenSSL may ask the terminal for one.
  const privateKey = parsed('key', KEY_FIX, () => createPrivateKey({ key, passphrase: passphrase ?? '' }))
  if (!certificate.checkPrivateKey(privateKey)) {
    throw fault(
      'key',
      'it is not the key of the first certificate in mqtt.tls.cert.',
      'Give the key that the certificate was made for.',
    )
  }
  // Node passes over authorities that it cannot read, and would then refuse every client.
  if (ca !== undefined) parsed('clientCa', CERTIFICATE_FIX, () => new X509Certificate(ca))
  const options = { cert, key, passphrase, ca, requestCert: ca !== undefined, rejectUnauthorized: true }
  parsed('cert', 'Check the other certificates in the file, and the size of the key.', () =>
    createSecureContext(options),
  )
  return options
}

/** It is no error, as devices without a clock check no dates and must still be served. */
export function warnIfOutOfDate(cert: string, nowMs: number, logger: Logger): void {
  const { validFrom, validTo } = new X509Certificate(cert)
  if (nowMs >= Date.parse(validFrom) && nowMs <= Date.parse(validTo)) return
  logger.warn(
    { validFrom, validTo },
    'mqtt.tls.cert has expired or is not yet valid, so clients may refuse it',
  )
}

async function readPem(part: Part, file: string, folder: string): Promise<string> {
  const fix = "Give the path of a PEM file. A relative one begins at the project's folder."
  // It may be a private key, which must not be repeated as a path.
  if (/-----BEGIN|\n/.test(file)) throw fault(part, 'it holds the text of a file, not its path.', fix)
  const path = resolve(folder, file)
  try {
    return await readFile(path, 'utf8')
  } catch (error) {
    throw fault(part, `${path} cannot be read (${(error as NodeJS.ErrnoException).code}).`, fix)
  }
}

function parsed<Value>(part: Part, fix: string, parse: () => Value): Value {
  try {
    return parse()
  } catch (error) {
    throw fault(part, `the file cannot be used (${messageOf(error)}).`, fix)
  }
}

function fault(part: Part, cause: string, fix: string): MillraceError {
  return new MillraceError('project', { place: `mqtt.tls.${part}`, code: 'bad-tls-file', cause, fix })
}
