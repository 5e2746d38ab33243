kind: Tool
name: split
type: wasi
description: Split an amount of money in proportion to weights, so that the shares add up exactly.
moduleFile: ./split.wasm
inputSchema:
  type: object
  required: [cents, weights]
  additionalProperties: false
  properties:
    cents: { type: integer, minimum: 0, maximum: 1000000000000 }
    weights:
      type: array
      minItems: 1
      maxItems: 1000
      items: { type: integer, minimum: 0, maximum: 1000000 }
