# Sequential: each agent speaks once, and sees what was said before.
#
#   stepwell run release-note --input '{"prompt": "Orders can now be exported as CSV."}'
#
# The answers are scripted, so this runs offline and ignores its input. Remove
# the agents' model lines to use your default model instead.
kind: Model
name: release-note-script
provider: scripted
script:
  - agent: note-writer
    text: We are thrilled to announce that you can now export all of your orders as CSV files.
  - agent: note-editor
    text: You can now export orders as CSV.
---
kind: Agent
name: note-writer
description: Drafts release notes.
instructions: Write a release note for the change that you are given.
model: release-note-script
---
kind: Agent
name: note-editor
description: Shortens a draft.
instructions: Cut the draft to one plain sentence. Answer with that sentence alone.
model: release-note-script
---
kind: Flow
name: release-note
description: Drafts a release note, then edits it.
definition:
  flowKind: orchestration
  participants: [note-writer, note-editor]
  pattern:
    strategy: sequential
