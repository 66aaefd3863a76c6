import {
  BaseEdge,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  Position,
  type XYPosition,
} from '@xyflow/react'
import type { ReactNode } from 'react'

export type BoxNode = Node<{ content: ReactNode; canConnect: boolean }>
export type RouteEdge = Edge<{ route: readonly XYPosition[] }>

export const NODE_TYPES = { box: BoxOnCanvas }
export const EDGE_TYPES = { route: Route }

function BoxOnCanvas({ id, data: { content, canConnect } }: NodeProps<BoxNode>): ReactNode {
  return (
    <div className="graph-content" data-box={id}>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      {content}
      <Handle
        type="source"
        position={Position.Bottom}
        isConnectable={canConnect}
        className={canConnect ? 'journey-grip' : undefined}
        title={canConnect ? 'Drag to a step' : undefined}
      />
    </div>
  )
}

/** It follows the points that the layout has left free, and so passes behind no box. */
function Route({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<RouteEdge>): ReactNode {
  const points = [{ x: sourceX, y: sourceY - 4 }, ...(data?.route ?? []), { x: targetX, y: targetY + 3 }]
  const curves = points.map(({ x, y }, index) => {
    const from = points[index - 1]
    return from ? `C${from.x},${(from.y + y) / 2} ${x},${(from.y + y) / 2} ${x},${y}` : `M${x},${y}`
  })
  return <BaseEdge path={curves.join(' ')} interactionWidth={0} />
}
