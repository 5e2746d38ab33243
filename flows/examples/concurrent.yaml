# Concurrent: the reviewers work at once and alone, and an aggregator merges their views.
#
#   stepwell run review-change --input '{"prompt": "Cache every order page for an hour."}'
#
# The answers are scripted, so this runs offline and ignores its input. Remove
# the agents' model lines to use your default model instead.
kind: Model
name: review-change-script
provider: scripted
script:
  - agent: privacy-reviewer
    text: Order pages are personal, so the cache must be keyed by user.
  - agent: support-reviewer
    text: Customers would see an old status for up to an hour.
  - agent: review-chair
    json:
      verdict: revise
      reasons: [Key the cache by user., Clear it when an order changes.]
---
kind: Agent
name: privacy-reviewer
instructions: Say what the proposal could expose, in two sentences at most.
model: review-change-script
---
kind: Agent
name: support-reviewer
instructions: Say how the proposal could confuse customers, in two sentences at most.
model: review-change-script
---
kind: Agent
name: review-chair
instructions: Weigh the reviews and give a verdict.
model: review-change-script
outputSchema:
  type: object
  required: [verdict, reasons]
  additionalProperties: false
  properties:
    verdict: { type: string, enum: [accept, revise, reject] }
    reasons: { type: array, items: { type: string } }
---
kind: Flow
name: review-change
description: Has a proposal reviewed from two sides at once.
definition:
  flowKind: orchestration
  participants: [privacy-reviewer, support-reviewer]
  pattern:
    strategy: concurrent
    aggregator: review-chair
