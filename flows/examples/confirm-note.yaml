# A workflow that needs no model. It asks you to confirm, and then changes a note
# in the demo's tab. Open /demo/ in a browser, and run:
#
#   stepwell run confirm-note --app demo --user demo-user --input '{"orderId": "SO-1002", "note": "Leave at reception"}'
#
# If you answer no, the run fails with DECLINED and the page is not touched.
kind: Flow
name: confirm-note
description: Asks for confirmation, then changes an order's note in the demo.
definition:
  flowKind: workflow
  inputSchema:
    type: object
    required: [orderId, note]
    additionalProperties: false
    properties:
      orderId: { type: string, description: "An order, such as SO-1002." }
      note: { type: string, minLength: 1, maxLength: 500 }
  entry: confirm
  nodes:
    - id: confirm
      type: human
      inputType: confirmation
      prompt: Change the note of ${input.orderId} to "${input.note}"?
    - id: change
      type: page
      app: demo
      action: update_order_note
      args:
        orderId: ${input.orderId}
        note: ${input.note}
  edges:
    - { from: confirm, to: change }
  outputs:
    orderId: ${input.orderId}
    note: ${input.note}
    confirmedBy: ${nodes.confirm.output.by}
