# A page flow that the server hosts. Every open tab of the demo offers it as soon
# as a version is activated, with no change to the app. Open /demo/, and run:
#
#   stepwell run hold_order --app demo --user demo-user --input '{"orderId": "SO-1003", "reason": "address unclear"}'
kind: Flow
name: hold_order
description: Mark an order as on hold, with the reason in its note
definition:
  flowKind: page
  app: demo
  kind: write
  params:
    - { name: orderId, label: Order }
    - { name: reason, label: Reason, minLength: 1, maxLength: 200 }
  steps:
    - { action: filter_all, desc: Show all orders }
    - { action: "open_order@{{orderId}}", desc: Open the order }
    - { action: note_input, args: { text: "On hold: {{reason}}" }, desc: Type the note }
    - { action: save_note, desc: Save the note, idempotent: true }
  expect: { desc: The editor is closed, check: editor_closed }
