import '@xyflow/react/style.css'
import './graph.css'
import { Graph as Dag, layout } from '@dagrejs/dagre'
import { Background, Controls, type Edge, MarkerType, ReactFlow, type XYPosition } from '@xyflow/react'
import { type ReactNode, useMemo } from 'react'
import { Content, type ContentNode, type Direction, EDGE_GAP } from './graph-node.tsx'
import { useWidth } from './use-width.ts'

export interface Box {
  readonly id: string
  readonly width: number
  readonly height: number
}

export interface GraphNode extends Box {
  /** Its links and buttons are how the keyboard reaches the node. */
  readonly content: ReactNode
}

export interface GraphEdge {
  readonly from: string
  readonly to: string
  /** Messages are flowing along it. */
  readonly isLive?: boolean
}

interface GraphProps {
  readonly label: string
  readonly nodes: readonly GraphNode[]
  readonly edges: readonly GraphEdge[]
  readonly direction: Direction
}

const NODE_TYPES = { content: Content }
const FIT = { maxZoom: 1, padding: 0.04 }
/** A graph that would be smaller than this begins cut off, and is dragged. */
const READABLE_ZOOM = 0.62
/** A finger on the graph drags it, so on a phone it leaves room to scroll the page by. */
const HEIGHT = { min: 200, max: { across: 760, down: 520 }, margin: 96 }

/** A graph to look at, which lays itself out. Only a change of its shape moves its nodes. */
export function Graph({ label, nodes, edges, direction }: GraphProps): ReactNode {
  const shape = JSON.stringify([
    nodes.map(({ id, width, height }) => ({ id, width, height })),
    edges.map(({ from, to }) => ({ from, to })),
    direction,
  ])
  const [frame, frameWidth] = useWidth()
  const { places, width, height } = useMemo(
    () => arrange(...(JSON.parse(shape) as Parameters<typeof arrange>)),
    [shape],
  )
  const placed = nodes.map(
    ({ id, width, height, content }): ContentNode => ({
      id,
      type: 'content',
      position: places.get(id) ?? { x: 0, y: 0 },
      width,
      height,
      // Without this, a node whose content changes is measured again, and its edges blink.
      measured: { width, height },
      data: { content, direction },
    }),
  )
  const lines = edges.map(
    ({ from, to, isLive }, index): Edge => ({
      id: String(index),
      source: from,
      target: to,
      className: isLive ? 'live' : undefined,
      markerEnd: { type: MarkerType.ArrowClosed, color: isLive ? 'var(--accent)' : 'var(--line-strong)' },
      domAttributes: { 'aria-hidden': true },
    }),
  )
  const zoom = Math.max(READABLE_ZOOM, Math.min(1, (frameWidth - 2 * EDGE_GAP) / width))
  const frameHeight = Math.min(HEIGHT.max[direction], Math.max(HEIGHT.min, height * zoom + HEIGHT.margin))
  const [spareX, spareY] = [frameWidth - width * zoom, frameHeight - height * zoom]
  // What is cut off begins where its data does.
  const x = direction === 'across' ? Math.max(EDGE_GAP, spareX / 2) : spareX / 2
  return (
    <>
      <div ref={frame} className="graph" style={{ height: frameHeight }}>
        <ReactFlow
          key={`${frameWidth} ${shape}`}
          aria-label={label}
          nodes={placed}
          edges={lines}
          nodeTypes={NODE_TYPES}
          defaultViewport={{ x, y: Math.max(EDGE_GAP, spareY / 2), zoom }}
          minZoom={0.1}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          zoomOnScroll={false}
          preventScrolling={false}
        >
          <Background gap={18} />
          <Controls showInteractive={false} fitViewOptions={FIT} orientation="horizontal" />
        </ReactFlow>
      </div>
      {frameWidth > 0 && Math.min(spareX, spareY) < 0 && (
        <p className="card-note muted">Drag the graph to see the rest of it.</p>
      )}
    </>
  )
}

/** The top left corner of each box, the points that lead each edge past the boxes, and the size of all. */
export function arrange(
  boxes: readonly Box[],
  edges: readonly (GraphEdge & { /** A heavier one is kept shorter. */ readonly weight?: number })[],
  direction: Direction,
  rankGap = 52,
): { places: Map<string, XYPosition>; routes: XYPosition[][]; width: number; height: number } {
  // The library keeps nodes in plain objects, where a name such as "constructor" is taken.
  const keyOf = (id: string): string => `#${id}`
  const dag = new Dag().setGraph({
    rankdir: direction === 'across' ? 'LR' : 'TB',
    nodesep: 20,
    ranksep: rankGap,
  })
  for (const { id, width, height } of boxes) dag.setNode(keyOf(id), { width, height })
  for (const { from, to, weight = 1 } of edges) dag.setEdge(keyOf(from), keyOf(to), { weight })
  layout(dag)
  const places = boxes.map(({ id, width, height }) => {
    const { x, y } = dag.node(keyOf(id))
    return [id, { x: x - width / 2, y: y - height / 2 }] as const
  })
  const { width = 1, height = 1 } = dag.graph()
  const routes = edges.map(({ from, to }) => dag.edge(keyOf(from), keyOf(to)).points ?? [])
  return { places: new Map(places), routes, width, height }
}
