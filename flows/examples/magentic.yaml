# Magentic: a manager writes a plan, which you approve, and then directs the team
# round by round. Its ledgers are in the run's events.
#
#   stepwell run explain-returns --input '{"prompt": "Returns rose from 40 to 70 in March; 28 more were boots. Why?"}'
#
# The answers are scripted, so this runs offline and ignores its input. Remove
# the agents' model lines to use your default model instead.
kind: Model
name: explain-returns-script
provider: scripted
script:
  - agent: returns-manager
    json: &plan
      facts: [Returns rose by 30 in March., Boots account for 28 of them.]
      plan: [The analyst sizes the boots' share., The adviser proposes what to check.]
  - agent: returns-manager
    when: turned that plan down
    json: *plan
  - agent: returns-manager
    when: Write the final answer
    text: Boots explain 93% of the rise. Check whether their size chart or supplier changed in March.
  - agent: returns-manager
    json: { reason: Nothing is done yet., done: false, looping: false, progressing: true, next: returns-analyst, instruction: What share of the rise is boots? }
  - agent: returns-manager
    json: { reason: The share is known., done: false, looping: false, progressing: true, next: returns-adviser, instruction: What should we check first? }
  - agent: returns-manager
    repeat: true
    json: { reason: We have a cause and a next step., done: true, looping: false, progressing: true, next: "", instruction: "" }
  - { agent: returns-analyst, text: "28 of 30, or 93%." }
  - { agent: returns-adviser, text: Whether the boots' size chart or supplier changed in March. }
---
kind: Agent
name: returns-manager
instructions: Get the question answered in as few steps as it needs.
model: explain-returns-script
---
kind: Agent
name: returns-analyst
description: Works with the figures.
instructions: Answer with figures, and only from those that you were given.
model: explain-returns-script
---
kind: Agent
name: returns-adviser
description: Knows how online shops go wrong.
instructions: Suggest the likeliest causes, and how to check them.
model: explain-returns-script
---
kind: Flow
name: explain-returns
description: Looks into a change in returns, under a plan that you approve.
definition:
  flowKind: orchestration
  participants: [returns-analyst, returns-adviser]
  pattern:
    strategy: magentic
    manager: returns-manager
    maximumRounds: 6
    planReview: true
