package catalog_test

import (
	"fmt"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestAFlowReachesOnlySoManyOthers(t *testing.T) {
	a := newAuthor(t)
	const limit = "Definitions: Flow versions and agent generations that one flow reaches"
	for i := range limittest.Number(t, limit) + 1 {
		a.Agent(fmt.Sprint("a", i), "")
	}
	limittest.Refuses(t, limit, "reach more than 1000", func(n int) error {
		return a.create(fmt.Sprint("wide", n), `{"flowKind":"workflow","entry":"x","edges":[`+limittest.List(n, `{"from":"x","to":"n#"}`)+`],
			"nodes":[{"id":"x","type":"transform","value":1},`+limittest.List(n, `{"id":"n#","type":"agent","agent":"a#"}`)+`]}`).Err()
	})
}

func TestAnAppsPageFlowsFitOneFrame(t *testing.T) {
	a := newAuthor(t)
	limittest.RefusesNear(t, "Definitions: The active page flows of one app", `413 {"title"`, func(n int) (err error) {
		app := fmt.Sprint("app", n)
		for _, name := range []string{app + "a", app + "b"} {
			a.create(name, limittest.Pad(n/2, `{"flowKind":"page","app":"`+app+`","steps":[{"action":"type","args":{"text":"…"}}]}`)).Want(201)
			err = a.publish(name, "1.0.0").Err()
		}
		return err
	})
}
