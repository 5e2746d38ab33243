# Branches, a child flow for each item, and an entry. It needs no model and no page.
#
#   stepwell run price-order --input '{"lines": [{"quantity": 2, "cents": 1250}, {"quantity": 1, "cents": 499}]}'
#   stepwell run price-order --input '{"lines": [{"quantity": 100, "cents": 1250}]}'
#
# The second order is large, so the run asks which discount to give.
kind: Flow
name: price-line
description: Prices one line of an order, in cents.
definition:
  flowKind: workflow
  entry: multiply
  nodes:
    - id: multiply
      type: transform
      value: ${input.quantity * input.cents}
---
kind: Flow
name: price-order
description: Prices each line of an order, and asks about a discount if one is large.
definition:
  flowKind: workflow
  inputSchema:
    type: object
    required: [lines]
    properties:
      lines:
        type: array
        items:
          type: object
          required: [quantity, cents]
          properties:
            quantity: { type: integer, minimum: 1 }
            cents: { type: integer, minimum: 0 }
  entry: lines
  nodes:
    - id: lines
      type: forEach
      items: ${input.lines}
      flow: { flowId: price-line }
    - id: discount
      type: human
      inputType: choice
      prompt: A line comes to more than 1,000. Which discount?
      options: [none, 5%, 10%]
  edges:
    - from: lines
      to: discount
      when: nodes.lines.output.exists(cents, cents > 100000)
  outputs:
    cents: ${nodes.lines.output}
    discount: "${has(nodes.discount) ? nodes.discount.output.value : 'none'}"
---
kind: Entry
name: quote
title: Get a quote
binding: { kind: flow, id: price-line }
fields:
  - { name: quantity, type: integer, label: Quantity, required: true }
  - { name: cents, type: integer, label: Unit price in cents, required: true }
