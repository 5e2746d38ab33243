# Each night an agent reads the open tickets and proposes refunds. Each proposal
# waits for its own approval, and only those that are approved are paid.
#
#   stepwell apply --publish examples/nightly-refunds
#
# Point the two tools at your own service, and set up a model. The proposals
# then wait in the console's inbox; "Run now" on the trigger's page saves the wait.
kind: Tool
name: open-tickets
type: http
description: Lists the open tickets, each as {id, orderId, paidCents, text}.
method: GET
url: http://localhost:8080/tickets
idempotent: true
---
kind: Tool
name: pay-refund
type: http
description: Refunds part or all of an order.
method: POST
url: http://localhost:8080/refunds
inputSchema:
  type: object
  required: [ticketId, orderId, cents]
  properties:
    ticketId: { type: string }
    orderId: { type: string }
    cents: { type: integer, minimum: 1 }
---
# The agent has no tools: whatever a ticket says, it can only propose.
kind: Agent
name: ticket-triage
description: Decides whether a ticket deserves a refund.
instructions: >-
  You triage one support ticket. Propose a refund only for goods that arrived damaged, never
  arrived, or were charged twice. Otherwise propose 0 cents. Give the reason in one sentence.
outputSchema:
  type: object
  required: [cents, reason]
  additionalProperties: false
  properties:
    cents: { type: integer, minimum: 0 }
    reason: { type: string }
---
kind: Flow
name: settle-ticket
description: Triages one ticket, and pays its refund if a person approves.
definition:
  flowKind: workflow
  entry: triage
  nodes:
    - { id: triage, type: agent, agent: ticket-triage }
    - id: approve
      type: human
      inputType: confirmation
      prompt: >-
        Ticket ${input.id}: refund ${nodes.triage.output.cents} of the ${input.paidCents} cents paid
        for ${input.orderId}? ${nodes.triage.output.reason}
    - id: pay
      type: tool
      tool: pay-refund
      args:
        ticketId: ${input.id}
        orderId: ${input.orderId}
        cents: ${nodes.triage.output.cents}
  edges:
    - { from: triage, to: approve, when: nodes.triage.output.cents > 0 }
    - { from: approve, to: pay }
  outputs:
    ticket: ${input.id}
    refundedCents: "${has(nodes.pay) ? nodes.triage.output.cents : 0}"
---
kind: Flow
name: settle-tickets
description: Settles every open ticket. One that is declined or fails does not stop the others.
definition:
  flowKind: workflow
  entry: tickets
  nodes:
    - { id: tickets, type: tool, tool: open-tickets }
    - id: each
      type: forEach
      items: ${nodes.tickets.output}
      flow: { flowId: settle-ticket }
      onFailure: continue
  edges:
    - { from: tickets, to: each }
---
kind: Trigger
name: nightly-refunds
type: cron
cron: 30 2 * * *
timeZone: Europe/Berlin
flow: { flowId: settle-tickets }
# A ticket that awaits approval is still open, so a second run would propose it again.
overlap: skip
