package console

import (
	"cmp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/draft"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

// save stores the draft. If someone else saved first it stores nothing, and shows the conflict.
func (e *editing) save() (err error) {
	flow, problems := e.check()
	if problems != nil {
		return fault.New(fault.Invalid, "not saved: the flow has %s", page.Count(len(problems), "problem"))
	}
	var record catalog.FlowRecord
	if e.saved.ID != "" {
		record, err = e.Catalog.UpdateFlow(e.r.Context(), flow, e.saved.ETag)
	} else if err = e.checkNewName(e.r, flow.Name); err == nil {
		record, err = e.Catalog.CreateFlow(e.r.Context(), flow)
	}
	switch {
	case err == nil:
		e.saved = savedFrom(record)
		e.draft.JSON = e.saved.JSON
	case fault.Is(err, fault.Stale):
		return e.merge("", nil)
	case fault.Is(err, fault.NotFound) && e.saved.ID != "":
		e.saved = savedDraft{}
		return fault.New(fault.NotFound, "someone has deleted this flow; save again to create it anew")
	}
	return err
}

// saveAndLeave goes on to a page of the flow, once the draft is the stored one.
func (e *editing) saveAndLeave(page string) error {
	if e.draft.Differs(e.saved.JSON) {
		if err := e.save(); err != nil || e.view.Conflict != nil {
			return err
		}
	}
	e.view.Next = "/flows/" + e.saved.ID + page
	return nil
}

// merge combines the draft with what is stored now, if that is what the person was shown
// under the ETag seen. Otherwise it shows it to them.
func (e *editing) merge(seen string, preferTheirs []string) error {
	record, err := e.Catalog.Flow(e.r.Context(), e.saved.ID)
	if err != nil {
		return err
	}
	flow, _ := e.draft.Flow()
	base, mine, theirs := e.saved.JSON, draft.Of(flow).JSON, savedFrom(record)
	merged, clashes := draft.Merge(base, mine, theirs.JSON, preferTheirs)
	if seen == theirs.ETag {
		e.draft.JSON, e.draft.Selected, e.saved = merged, "", theirs
		return e.save()
	}
	theirDiff, theirErr := draft.Diff(base, theirs.JSON)
	myDiff, myErr := draft.Diff(base, mine)
	e.view.Conflict = &templates.Conflict{By: record.UpdatedBy, ETag: theirs.ETag, Theirs: theirDiff, Mine: myDiff, Clashes: clashes}
	return cmp.Or(theirErr, myErr)
}

// saveCopy saves the draft as a new flow, under the first free name of NAME-copy, NAME-copy2 and so on.
func (e *editing) saveCopy() error {
	name := draft.FreeName(e.saved.ID[:min(len(e.saved.ID), 54)]+"-copy", func(name string) bool {
		_, err := e.Catalog.Flow(e.r.Context(), name)
		return err == nil // saving reports any other error
	})
	e.saved = savedDraft{}
	if err := e.draft.Apply("set", "name", name); err != nil {
		return err
	}
	return e.save()
}
