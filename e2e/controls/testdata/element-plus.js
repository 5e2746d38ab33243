import {
  ElButton,
  ElCheckbox,
  ElDatePicker,
  ElDialog,
  ElInput,
  ElInputNumber,
  ElOption,
  ElSelect,
  ElSelectV2,
  ElSwitch,
} from "element-plus";
import { createApp, h, reactive, ref } from "vue";

const state = reactive({ name: "", amount: 1, tags: [], agree: false, alerts: false, locked: "fr" });
const [editing, draft, cities] = [ref(false), ref(), ref([])];
window.app = state;

const items = Array.from({ length: 2000 }, (_, i) => ({ value: i, label: `Item ${i}` }));
const countries = () =>
  Object.entries({ fr: "France", de: "Germany", jp: "Japan" }).map(([value, label]) => h(ElOption, { value, label }));
const optionsOf = (values) => values.map((value) => h(ElOption, { key: value, value }));
const model = (modelValue, set) => ({ modelValue, "onUpdate:modelValue": set });
const bind = (key) => ({ class: key, ...model(state[key], (value) => Object.assign(state, { [key]: value })) });
const into = (target) => (value) => Object.assign(target, { value });

async function findCities(query) {
  cities.value = query ? await (await fetch(`/cities?q=${encodeURIComponent(query)}`)).json() : [];
}

function save() {
  state.reason = draft.value;
  editing.value = false;
}

const render = () =>
  h("div", { style: "display: grid; gap: 12px; width: 360px" }, [
    h(ElInput, { ...bind("name"), clearable: true }),
    h(ElInputNumber, { ...bind("amount"), max: 100 }),
    h("div", { class: "day" }, h(ElDatePicker, { ...bind("day"), valueFormat: "YYYY-MM-DD" })),
    h(ElSelect, bind("country"), countries),
    h(ElSelect, { ...bind("tags"), multiple: true, collapseTags: true }, () => optionsOf(["red", "green", "blue"])),
    h(ElSelect, { ...bind("city"), filterable: true, remote: true, remoteMethod: findCities }, () =>
      optionsOf(cities.value),
    ),
    h(ElSelectV2, { ...bind("item"), options: items }),
    h(ElCheckbox, bind("agree"), () => "I agree"),
    h(ElSwitch, bind("alerts")),
    h(ElSelect, { class: "locked", modelValue: state.locked }, countries),
    h(ElButton, { class: "edit", onClick: () => into(editing)(true) }, () => "Give a reason"),
    h(ElDialog, { ...model(editing.value, into(editing)), title: "Reason" }, () => [
      h(ElSelect, { class: "reason", ...model(draft.value, into(draft)) }, () => optionsOf(["Late", "Broken"])),
      h(ElButton, { class: "save", onClick: save }, () => "Save"),
    ]),
  ]);
createApp({ render }).mount("#root");

const controls = {
  name: "text",
  amount: "text",
  day: "text",
  country: "value",
  tags: "values",
  city: "value",
  item: "value",
  agree: "checked",
  alerts: "checked",
  edit: null,
  reason: "value",
  save: null,
};
for (const id of [...Object.keys(controls), "locked"]) declare(id, { element: () => $(`.${id}`) });
declareFill(controls);
