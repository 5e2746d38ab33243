/** The panel's wording. A name in braces stands for a value. A key in capitals is an error's code. */
export const english = {
  title: "Assistant",
  close: "Close",
  back: "Back",
  conversation: "Conversation",
  newConversation: "New conversation",
  history: "Earlier conversations",
  noHistory: "There are none yet.",
  delete: "Delete",
  welcome: "What would you like to do?",
  welcomeNote: "I can read this page and work in it. You are asked before anything changes.",
  paletteNote: "Choose an action. You are asked before anything changes.",
  message: "Ask, or type / for actions",
  send: "Send",
  stop: "Stop",
  you: "You",
  working: "Working…",
  slow: "The model is slower than usual. You can wait, or stop and try again.",
  offline: "Reconnecting. The answer goes on meanwhile.",
  waitingForPage: "Waiting for the tab that sent this message.",
  waitingForOther: "Waiting for someone else to answer a question.",
  retry: "Try again",
  continue: "Continue",
  details: "Details",
  reference: "Run {id}",
  image: "Image: {text}",

  actions: "Actions",
  search: "Search actions",
  noActions: "No action matches.",
  stepCount: "{count} steps",
  optional: "optional",
  choose: "Choose…",
  onePerLine: "One on each line",
  run: "Run",
  chatOff: "Chat is not set up",
  chatDown: "Chat is unavailable",
  checkAgain: "Check again",

  done: "Done",
  running: "Running",
  pending: "Not run",
  skipped: "Skipped",
  failed: "Failed",
  notDone: "Not done",
  unconfirmed: "Not confirmed",
  stoppedAt: "Stopped at step {step} of {total}",
  stepsStand: "The steps before it have taken effect.",
  unknownEffect: "It may or may not have taken effect. Check the page before you try again.",
  resume: "Resume from step {step}",
  resuming: "Continue where it stopped",
  empty: "empty",
  becomes: "changed to",
  added: "Now shown: {names}",
  removed: "No longer shown: {names}",
  moreChanges: "{count} more changes",
  readPage: "Read the page",
  usedTool: "Used {name}",

  askedBy: "Question from {flow}",
  allowTool: "Allow the assistant to use {name}?",
  yourAnswer: "Your answer",
  answer: "Answer",
  yes: "Yes",
  no: "No",
  answered: "Answered: {answer}",
  unanswered: "Not answered",

  connect: "Connect your agent",
  connectNote: "Let an agent that speaks MCP work in your tabs of this app. Changes still need your approval here.",
  agentName: "Name",
  agentNameHint: "My laptop",
  access: "Access",
  accessRead: "Read only",
  accessWrite: "Read, and make changes",
  lifetime: "Expires after",
  createToken: "Create token",
  tokenNote: "Paste this into your agent's MCP settings. It is shown only once.",
  copy: "Copy",
  copied: "Copied",
  connected: "Connected agents",
  noAgents: "None yet.",
  expires: "Expires {time}",
  revoke: "Revoke",

  PERMISSION_DENIED: "It was not allowed.",
  CANCELLED: "Stopped.",
  INTERRUPTED: "The page was closed or reloaded while it ran.",
  ACTION_NOT_FOUND: "The page does not offer this now.",
  RESUME_NOT_FOUND: "It can no longer be resumed.",
  MODEL_UNAVAILABLE: "The model is not answering at the moment.",
  MODEL_REJECTED: "The model's provider refused the request. The app's operator can see why.",
  MODEL_NOT_CONFIGURED: "No model is set up.",
  MODEL_REFUSED: "The model declined to answer this.",
  MODEL_CUT_OFF: "The answer was too long, and was cut off.",
  STEP_LIMIT: "The assistant took many steps without finishing, so it was stopped.",
  TOKEN_BUDGET: "This answer used up its token allowance.",
  RUN_TIMEOUT: "The answer took too long.",
  EXPIRED: "Nobody answered in time.",
  DECLINED: "The answer was no, so nothing more was done.",
  UNREACHABLE: "The assistant's server cannot be reached.",
  NO_SERVER: "Chat needs a Stepwell server that has a model. Give createStepwell its server, app and token.",
  unexpected: "The answer could not be finished.",
};

export type PanelWords = typeof english;

export const fill = (text: string, values: Record<string, string | number>): string =>
  text.replace(/\{(\w+)\}/g, (whole, name: string) => String(values[name] ?? whole));

/** The wording of an error's code, if it has one. */
export const wordsFor = (words: PanelWords, code: string): string | undefined =>
  /^[A-Z_]+$/.test(code) ? (words as Record<string, string>)[code] : undefined;

export const sentence = (text: string): string =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

/** "update_order_note" as "Update order note". */
export function humanize(id: string): string {
  const text = id.replace(/[_-]+/g, " ").replace(/([a-z])([A-Z])/g, (_, a, b) => `${a} ${b.toLowerCase()}`);
  return text.charAt(0).toUpperCase() + text.slice(1);
}
