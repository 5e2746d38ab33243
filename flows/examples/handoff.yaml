# Handoff: one agent holds the task, and may pass it along the declared routes.
# The billing agent asks you a question, and the run waits for your answer.
#
#   stepwell run support-desk --input '{"prompt": "I was charged twice for SO-1002."}'
#
# The answers are scripted, so this runs offline and ignores its input. Remove
# the agents' model lines to use your default model instead.
kind: Model
name: support-desk-script
provider: scripted
script:
  - agent: front-desk
    calls:
      - name: transfer_to_billing-desk
        arguments: { note: A double charge on SO-1002. }
  - agent: billing-desk
    calls:
      - name: ask_person
        arguments:
          question: How would you like the second charge back?
          options: [refund, store credit]
  - agent: billing-desk
    when: "answered: refund"
    text: I have noted that you want the second charge refunded.
  - agent: billing-desk
    text: I have noted that you want the second charge as store credit.
---
kind: Agent
name: front-desk
description: Greets customers and finds out what they need.
instructions: Answer general questions yourself. Hand everything else to the right desk.
model: support-desk-script
---
kind: Agent
name: billing-desk
description: Charges, refunds and invoices.
instructions: Find out how the customer wants a billing problem settled, and confirm it to them.
model: support-desk-script
---
kind: Agent
name: shipping-desk
description: Late, lost and damaged parcels.
instructions: Find out what happened to the parcel, and say what comes next.
model: support-desk-script
---
kind: Flow
name: support-desk
description: Takes a customer's request to the desk that can settle it.
definition:
  flowKind: orchestration
  participants: [front-desk, billing-desk, shipping-desk]
  pattern:
    strategy: handoff
    initialParticipant: front-desk
    maximumHandoffs: 4
    handoffs:
      - { from: front-desk, to: billing-desk }
      - { from: front-desk, to: shipping-desk }
      - { from: shipping-desk, to: billing-desk, description: The customer is owed money. }
