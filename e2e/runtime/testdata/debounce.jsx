// Fields that hand on their text after a debounce, each in the way of one library.

import { debounce } from "lodash-es";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { debounceTime, Subject } from "rxjs";
import { StepwellProvider, useAction, useFlow } from "stepwell/react";
import { createStepwell } from "/stepwell.js";

const sw = createStepwell({ approve: () => true, assistant: { open: true } });
const app = { draft: "old", saved: null, lookUp: false };
Object.assign(window, { sw, app });

async function handOn(text) {
  app.draft = app.lookUp ? await (await fetch(`/echo?text=${text}`)).text() : text;
}

const typed = new Subject();
typed.pipe(debounceTime(150)).subscribe(handOn);

function Field({ id, onText, debounce }) {
  return <input ref={useAction({ id, debounce })} aria-label={id} onChange={(event) => onText(event.target.value)} />;
}

function EffectField() {
  const [text, setText] = useState(null);
  useEffect(() => {
    const timer = text && setTimeout(handOn, 150, text);
    return () => clearTimeout(timer);
  }, [text]);
  return <Field id="effect" onText={setText} />;
}

function Form() {
  useFlow({
    id: "enter",
    params: [{ name: "field" }, { name: "text" }],
    steps: [{ action: "{{field}}", args: { text: "{{text}}" } }, { action: "save" }],
  });
  return (
    <main>
      <Field id="lodash" onText={debounce(handOn, 150)} />
      <Field id="slow" onText={debounce(handOn, 1000)} />
      <Field id="slower" onText={debounce(handOn, 1200)} debounce={1200} />
      <Field id="impatient" onText={handOn} debounce={0} />
      <Field id="rxjs" onText={(text) => typed.next(text)} />
      <EffectField />
      <Field id="plain" onText={handOn} />
      <button ref={useAction({ id: "save" })} type="button" onClick={() => Object.assign(app, { saved: app.draft })}>
        Save
      </button>
    </main>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <StepwellProvider stepwell={sw}>
    <Form />
  </StepwellProvider>,
);
