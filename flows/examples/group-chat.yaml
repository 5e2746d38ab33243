# Group chat: the agents take turns over one conversation, until one writes the phrase.
#
#   stepwell run button-label --input '{"prompt": "Label the button that cancels an order for good."}'
#
# The answers are scripted, so this runs offline and ignores its input. Remove
# the agents' model lines to use your default model instead.
kind: Model
name: button-label-script
provider: scripted
script:
  - { agent: label-writer, text: Cancel }
  - { agent: label-critic, text: That could mean closing the dialog. Name what is cancelled. }
  - { agent: label-writer, text: Cancel this order }
  - { agent: label-critic, text: SETTLED }
---
kind: Agent
name: label-writer
description: Proposes wording.
instructions: Propose one label, and nothing else. Take the critic's advice.
model: button-label-script
---
kind: Agent
name: label-critic
description: Looks for ways to misread it.
instructions: Say how the latest label could be misread. If it cannot, answer only SETTLED.
model: button-label-script
---
kind: Flow
name: button-label
description: Refines a label until the critic accepts it.
definition:
  flowKind: orchestration
  tokenBudget: 20000
  participants: [label-writer, label-critic]
  pattern:
    strategy: groupChat
    maximumIterations: 8
    terminationPhrase: SETTLED
