package adapters

import (
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
)

const vueDesk = `
	import { createApp, reactive, ref } from "vue";
	import { createStepwell } from "/stepwell.js";
	import { stepwellPlugin, useAction, useCheck, useFlow, usePageState, useRecord, useRegion } from "stepwell/vue";
	const desk = window.desk = reactive({ orders: [{ id: "A", note: "" }, { id: "B", note: "" }], editing: null, locked: false, away: false });
	const Fancy = { template: "<button><slot /></button>" };
	const Row = {
		props: ["order"],
		setup(props) {
			useRecord(() => ({ id: props.order.id, region: "orders", fields: props.order }));
			return { desk, open: useAction(() => ({ id: "open@" + props.order.id, desc: "Open", kind: "read" })) };
		},
		template: '<button :ref="open" @click="desk.editing = order">{{ order.id }}</button>',
	};
	const Editor = {
		props: ["order"],
		components: { Fancy },
		setup(props) {
			const draft = ref("");
			const field = useAction({ id: "note_input", desc: "Type" });
			const save = useAction(() => ({ id: "save", desc: "Save", record: props.order.id, expect: { check: "closed" },
				...(desk.locked && { available: "saving is locked" }) }));
			return { draft, field, save, store() { props.order.note = draft.value; setTimeout(() => (desk.editing = null), 20) } };
		},
		template: '<input :ref="field" v-model="draft"><Fancy :ref="save" @click="store">Save</Fancy>',
	};
	const Desk = {
		components: { Row, Editor },
		setup() {
			useFlow({ id: "change_note", desc: "Change", params: [{ name: "id" }, { name: "note" }],
				steps: [{ action: "open@{{id}}" }, { action: "note_input", args: { text: "{{note}}" } }, { action: "save" }] });
			useCheck("closed", () => !desk.editing);
			usePageState("locked", () => desk.locked);
			return { desk, list: useRegion({ id: "orders" }) };
		},
		template: '<p :ref="list"><Row v-for="order in desk.orders" :key="order.id" :order /></p><Editor v-if="desk.editing" :order="desk.editing" />',
	};
	createApp({ components: { Desk }, setup: () => ({ desk }), template: '<KeepAlive><Desk v-if="!desk.away" /></KeepAlive>' })
		.use(stepwellPlugin, (window.sw = createStepwell({ approve: () => true })))
		.mount("#app");`

func TestVueDeclarationsFollowTheirComponents(t *testing.T) {
	tab := browser.Open(t, site.New(t).Page("/", `<div id="app"></div>`, bundleForDevelopment(t, vueDesk)))
	tab.Run("desk.locked = true")
	locked := execute(tab, "change_note", map[string]string{"id": "B", "note": "Fragile"})
	wantFailure(t, locked, page.ActionUnavailable, "saving is locked")

	tab.Run("desk.locked = false")
	want(t, tab, "sw.resume("+browser.Quote(locked.Error.Resume.RunID)+").then((r) => [r.ok, r.changed.records.updated])",
		`[true,{"B":{"note":{"old":"","new":"Fragile"}}}]`)
	want(t, tab, "["+tools+", (await sw.describe()).state]", `[["change_note","open"],{"locked":false}]`)

	tab.Run("desk.away = true")
	want(t, tab, "["+tools+", (await sw.describe()).totalRecords]", "[[],0]")
	tab.Run("desk.away = false")
	wantOK(t, execute(tab, "change_note", map[string]string{"id": "A", "note": "Back again"}))
	want(t, tab, "desk.orders.map(({ note }) => note)", `["Back again","Fragile"]`)
	wantNoComplaints(t, tab)
}
