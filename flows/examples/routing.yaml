# Routing: rules first, then a model. The run's step "route" records the choice and its reason.
#
#   stepwell run route-ticket --input '{"text": "The site is down", "urgent": true}'
#   stepwell run route-ticket --input '{"text": "Where is my invoice?"}'
#
# The answers are scripted, so this runs offline. Remove the model lines to use
# your default model instead.
kind: Model
name: route-ticket-script
provider: scripted
script:
  - agent: router
    when: invoice
    json: { reason: It asks for an invoice., destination: ticket-accounts }
  - agent: router
    json: { reason: It is neither an outage nor about money., destination: none }
  - { agent: ticket-on-call, text: Check the status page and the last deployment first. }
  - { agent: ticket-accounts, text: "Your invoices are under Account, then Billing." }
  - { agent: ticket-general, text: Thank you for writing. Could you tell us more? }
---
kind: Agent
name: ticket-on-call
description: Outages and anything else that cannot wait.
instructions: Say what to check first.
model: route-ticket-script
---
kind: Agent
name: ticket-accounts
description: Invoices, payments and plans.
instructions: Answer the customer's question about their account.
model: route-ticket-script
---
kind: Agent
name: ticket-general
instructions: Answer the customer, or ask for what you need to know.
model: route-ticket-script
---
kind: Flow
name: route-ticket
description: Gives a ticket to the agent that suits it.
definition:
  flowKind: routing
  strategy: hybrid
  settings:
    model: route-ticket-script
  inputSchema:
    type: object
    required: [text]
    properties:
      text: { type: string }
      urgent: { type: boolean }
  destinations:
    - target: { kind: agent, id: ticket-on-call }
      when: has(input.urgent) && input.urgent
    - target: { kind: agent, id: ticket-accounts }
  fallback: { kind: agent, id: ticket-general }
