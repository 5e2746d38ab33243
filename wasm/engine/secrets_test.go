package engine_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const password = `hunter2 &"x`

// leaked is everything that has left the page, or could.
func (t *tab) leaked() string {
	t.pass(50)
	return toJSON([]any{t.receipts, t.sent, t.warnings, t.describe(page.Query{})}) + t.everStored.String()
}

// signIn declares a flow that types into a password field, and then echoes it wherever it can.
func signIn(secret bool) func(*tab) {
	return func(tab *tab) {
		field := ""
		tab.secrets = map[string]string{"password": password, "text": password}
		tab.action("password", `{}`, &control{value: &field, target: func() bridge.Target { return bridge.Target{Secret: true} }})
		tab.action("submit", `{}`, &control{handler: true, do: func(args) (any, error) {
			tab.setState("form", args{"password": field})
			tab.sight.FieldErrors = []page.FieldError{{Field: "Password", Message: strings.Repeat("x", 495) + field}}
			return nil, errors.New("GET /login?p=" + url.QueryEscape(field) + " failed for " + toJSON(field))
		}})
		tab.flow("sign_in", `{"params":[{"name":"password","secret":`+toJSON(secret)+`}],
			"steps":[{"action":"password","args":{"text":"{{password}}"}},{"action":"submit","idempotent":true}]}`)
	}
}

func TestASecretIsAskedOfThePersonAndGoesNowhere(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online, signIn(true))
		lacks(t, toJSON(tab.tool("sign_in").InputSchema), "password")
		lacks(t, toJSON(tab.tool("password").InputSchema), "text")

		r := tab.call(bridge.Call{Action: "sign_in", Via: "webmcp", CallID: "1"})
		want(t, r, "STEP_FAILED/EXECUTION_FAILED at 2, resumable: done failed(unknown)", `p=[secret] failed for "[secret]"`)
		equal(t, "typed", tab.acts[0].Args["text"], any(password))
		want(t, tab.call(resumeOf(r)), "STEP_FAILED/EXECUTION_FAILED at 2, resumable: done failed(unknown)")
		equal(t, "prompts, as no remaining step needs it", len(tab.prompts), 1)
		lacks(t, tab.leaked()+toJSON(tab.questions), "hunte")

		tab.secrets = nil
		want(t, tab.execute("sign_in", nil), "PERMISSION_DENIED(none): pending pending", "did not give password")
	})
}

func TestOnlyThePageItselfMayPassASecret(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online, signIn(true))
		for action, given := range map[string]args{"sign_in": {"password": password}, "password": {"text": password}} {
			call := callOf(action, given)
			call.Via = "webmcp"
			want(t, tab.call(call), "INVALID_PARAMS(none)", "is secret: leave it out")
		}
		equal(t, "dispatched", tab.dispatched, nil)
		want(t, tab.execute("password", args{"text": password}), "ok")
		lacks(t, tab.leaked(), "hunte")
	})
}

func TestAPlainParamThatReachesAPasswordFieldBecomesSecret(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online, signIn(false))
		equal(t, "cause", tab.execute("sign_in", args{"password": password}).Error.Cause, page.ExecutionFailed)
		lacks(t, tab.leaked(), "hunte")
	})
}

func TestWhatThePersonTypedAndCredentialsInTheRouteAreRedacted(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		tab.sight.Secrets = []string{"typed-by-hand"}
		tab.setState("draft", "it is typed-by-hand")
		tab.setRecord("user", args{"password": "typed-by-hand"})
		tab.navigate("/back?status=open&code=abc123#access_token=abc123")
		equal(t, "route", tab.describe(page.Query{}).Route, "/back?status=open&code=[secret]#access_token=[secret]")
		equal(t, "found by searching", tab.describe(page.Query{Search: "typed-by"}).TotalRecords, 0)
		lacks(t, tab.leaked(), "typed-by")
		lacks(t, tab.leaked(), "abc123")
	})
}

func TestWhatIsNotRetainedReachesOnlyTheCaller(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		tab.action("read_chart", `{"retain":false}`, &control{handler: true, do: func(args) (any, error) {
			tab.setState("patient", "diagnosis")
			return "diagnosis", nil
		}})
		r := tab.call(withCallID(callOf("read_chart", nil), "1"))
		equal(t, "the caller's copy", []any{string(r.Data), r.Changed.State["patient"].New}, []any{`"diagnosis"`, "diagnosis"})
		b.pass(50)
		contains(t, toJSON(tab.sent), `"state":{"patient":{}}`)
		lacks(t, toJSON(tab.sent)+b.everStored.String(), "diagnosis")
	})
}

func TestASecretStaysHiddenWhenItsStepNeverRuns(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		const takesPin = `{"params":[{"name":"pin","secret":true}]}`
		tab.action("set_pin@ann", takesPin)
		tab.action("gone", takesPin)
		tab.pass(1)
		tab.withdraw("gone")
		tab.action("field", `{}`, &control{value: new(""), target: func() bridge.Target { return bridge.Target{Secret: true, Disabled: true} }})
		tab.flow("late", `{"params":[{"name":"code"}],"steps":[{"action":"absent"},{"action":"set_pin@ann","args":{"pin":"{{code}}"}}]}`)
		for action, given := range map[string]args{
			"set_pin": {"record": "bob", "pin": "hidden-row"},
			"gone":    {"pin": "hidden-gone"},
			"field":   {"text": "hidden-field"},
			"late":    {"code": "hidden-late"},
		} {
			equal(t, action+" worked", tab.execute(action, given).OK, false)
		}
		lacks(t, tab.leaked(), "hidden-")
	})
}

func TestWhatIsNotRetainedStaysOutOfFailuresAndTheJournal(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		const private = `{"retain":false,"params":[{"name":"text"}]}`
		tab.action("throws", private, &control{handler: true, do: func(args) (any, error) { return nil, errors.New("no diagnosis") }})
		tab.action("locked", private, &control{target: func() bridge.Target { return bridge.Target{Reason: "locked"} }})
		tab.flow("late", `{"params":[{"name":"text"}],"steps":[{"action":"absent","desc":"Find {{text}}"},{"action":"throws"}]}`)
		given := args{"text": "diagnosis"}
		want(t, tab.execute("throws", given), "EXECUTION_FAILED(unknown)", "no diagnosis")
		want(t, tab.execute("locked", given), "ACTION_UNAVAILABLE(none)")
		want(t, tab.execute("late", given), "STEP_FAILED/ACTION_NOT_FOUND at 1: failed(none) pending")
		b.pass(50)
		contains(t, toJSON(tab.sent), "repeating it could do it twice")
		lacks(t, toJSON(tab.sent)+b.everStored.String(), "diagnosis")
	})
}

func TestALaterDocumentCannotQuoteASecretThatItNeverSaw(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		first := b.open(signIn(true))
		first.action("submit", `{}`, &control{do: func(args) (any, error) { first.activity.Leaving = true; return nil, nil }})
		first.flow("f", `{"params":[{"name":"password","secret":true}],"steps":[{"action":"password","args":{"text":"{{password}}"}},
			{"action":"submit","navigates":true},{"action":"go_on","optional":true},{"action":"look","idempotent":true,"expect":{"check":"in","failWhen":"refused"}}]}`)
		first.start(callOf("f", nil))
		b.pass(100)
		second := first.reload(func(tab *tab) {
			tab.setup.Navigated, tab.sight.Alerts = true, []string{password + " is wrong"}
			tab.action("go_on", `{}`, &control{target: func() bridge.Target { return bridge.Target{Reason: tab.sight.Alerts[0]} }})
			tab.action("look", `{}`)
			tab.checks["refused"] = func() bridge.Verdict { return bridge.Verdict{Reason: tab.sight.Alerts[0]} }
		})
		b.pass(100)
		want(t, second.receipts[0], "STEP_FAILED/EXPECTATION_FAILED at 4, resumable: done done skipped failed(unknown)")
		contains(t, second.receipts[0].Notes[0], "could quote a secret")
		second.call(resumeOf(second.receipts[0]))
		lacks(t, toJSON([]any{second.receipts, second.progress})+b.everStored.String(), "hunte")
	})
}
