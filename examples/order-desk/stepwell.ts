import { createStepwell } from "stepwell";

export const sw = createStepwell({
  server: new URL("..", location.href).href,
  app: "demo",
  token: async () => (await (await fetch("token", { method: "POST" })).json()).token,
});

// For trying things in the developer console.
Object.assign(globalThis, { sw });
