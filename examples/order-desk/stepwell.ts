import { createStepwell } from "stepwell";

export const sw = createStepwell({
  server: new URL("..", location.href).href,
  app: "demo",
  token: async () => (await (await fetch("token", { method: "POST" })).json()).token,
  assistant: {
    open: matchMedia("(width >= 1100px)").matches,
    suggestions: [
      {
        text: "Change the note on SO-1002 to “Leave at the side door”",
        action: "update_order_note",
        args: { orderId: "SO-1002", note: "Leave at the side door" },
      },
    ],
  },
});

// For trying things in the developer console.
Object.assign(globalThis, { sw });
