// Gives a test page the runtime, a place for its own state, and short ways to declare its controls.

import { createStepwell } from "/stepwell.js";

window.sw = createStepwell({ approve: () => true, ...window.options });
window.app = {};
window.$ = (selector) => document.querySelector(selector);
window.declare = (id, more) => sw.action({ id, desc: id, element: () => $(`#${id}`), ...more });

/** Declares the flow "fill", with a step for each control and a param for each that takes an argument. */
window.declareFill = (controls) =>
  sw.flow({
    id: "fill",
    desc: "Fill in the form",
    params: Object.entries(controls)
      .filter(([, takes]) => takes)
      .map(([name, takes]) => ({ name, type: { values: "array", checked: "boolean" }[takes] })),
    steps: Object.entries(controls).map(([action, takes]) => ({
      action,
      args: takes ? { [takes.replace("values", "value")]: `{{${action}}}` } : {},
    })),
  });
