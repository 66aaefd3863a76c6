import type { Transport } from './link.ts'

export interface Endpoint {
  readonly transport: Transport
  readonly port: number
  /** Of the port's setting, inside the section. */
  readonly path: readonly string[]
}

interface Ports {
  readonly port: number | false
  readonly tls?: { readonly port: number | false } | undefined
  readonly websocket?: { readonly port: number | false; readonly securePort?: number | undefined } | undefined
}

/** The listeners that the settings ask for. */
export function endpointsOf({ port, tls, websocket }: Ports): Endpoint[] {
  const all = [
    { transport: 'mqtt', port, path: ['port'] },
    { transport: 'mqtts', port: tls?.port, path: ['tls', 'port'] },
    { transport: 'ws', port: websocket?.port, path: ['websocket', 'port'] },
    { transport: 'wss', port: websocket?.securePort, path: ['websocket', 'securePort'] },
  ] as const
  return all.flatMap(({ port, ...rest }) => (typeof port === 'number' ? [{ ...rest, port }] : []))
}
