import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { installOnce } from './install.js'
import { QUICK_START } from './java.js'
import { HOST } from './ports.js'
import { run } from './processes.js'

export const STORE_PASSWORD = 'millrace'

/**
 * Makes a certificate authority, and with it a server's certificate for the loopback address.
 * @param {string} javaBin
 */
export async function makeCertificates(javaBin) {
  const installed = await installOnce('certificates', async (folder) => {
    const store = ['-keystore', 'server.p12', '-storetype', 'PKCS12', '-storepass', STORE_PASSWORD]
    const keytool = (...args) =>
      run([join(javaBin, 'keytool'), ...QUICK_START.map((flag) => `-J${flag}`), ...args, ...store], {
        cwd: folder,
      })
    const newKey = ['-genkeypair', '-keyalg', 'EC', '-startdate', '-1d', '-validity', '3650']
    mkdirSync(folder)
    await keytool(
      ...newKey,
      '-alias',
      'ca',
      '-dname',
      'CN=Millrace test CA',
      '-ext',
      'bc:c',
      '-ext',
      'ku:c=keyCertSign',
    )
    await keytool(
      ...[...newKey, '-alias', 'server', '-dname', 'CN=localhost', '-signer', 'ca'],
      ...['-ext', `san=dns:localhost,ip:${HOST}`, '-ext', 'eku=serverAuth'],
    )
    await keytool('-exportcert', '-rfc', '-alias', 'ca', '-file', 'ca.pem')
    // Otherwise the server might present the authority's own certificate.
    await keytool('-delete', '-alias', 'ca')
  })
  return { keyStore: join(installed, 'server.p12'), caFile: join(installed, 'ca.pem') }
}
