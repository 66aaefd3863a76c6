import type { Project } from '../../project/project.ts'
import type { FormRoute, SocketRoute } from '../route.ts'
import { batchIngestion } from './batch.ts'
import { streamingIngestion } from './streaming.ts'

/** Infor's gateway has the tenant first in every path, so its clients send one. Any will do. */
const BASES = ['/DATAFABRIC/ingestion/v1', '/{tenant}/DATAFABRIC/ingestion/v1']

export function inforFormRoutes({ context }: Project): FormRoute[] {
  return BASES.map((base) => ({
    path: `${base}/dataobjects`,
    summary: "Append a file to a stream, as Infor's Batch Ingestion API does",
    protocol: batchIngestion(context.streams.catalog),
  }))
}

export function inforSocketRoutes({ context, blueprint }: Project): SocketRoute[] {
  return BASES.map((base) => ({
    path: `${base}/streaming`,
    summary: "Open a WebSocket that takes events, as Infor's Streaming Ingestion does",
    protocol: streamingIngestion(context.streams, blueprint.settings.limits.messageSize),
  }))
}
