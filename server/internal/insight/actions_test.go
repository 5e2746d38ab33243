package insight

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// replay learns from events a minute apart. Each is "!action" for a step that
// missed it, "+day", or a catalogue of names, each with an optional "=description".
func replay(events ...string) actions {
	known, now := actions{}, time.Unix(1e9, 0).UTC()
	for _, event := range events {
		now = now.Add(time.Minute)
		s := &sighting{first: now, last: now, declared: map[string]string{}}
		if missed, ok := strings.CutPrefix(event, "!"); ok {
			s.missed = missed
		} else if event == "+day" {
			now = now.Add(24 * time.Hour)
		} else {
			for tool := range strings.FieldsSeq(event) {
				name, desc, _ := strings.Cut(tool, "=")
				s.declared[name] = desc
			}
		}
		known.learn(s)
	}
	return known
}

func TestAnActionIsGoneOnlyOnEvidence(t *testing.T) {
	const kept, unnamed = "kept", ""
	for _, c := range []struct {
		story  string
		events []string
		want   string // what becomes of save_note
	}{
		{"a fresh tab's editor is closed", []string{"open", "open type save_note", "open"}, kept},
		{"the first tab had its editor open", []string{"open type save_note", "open", "open print"}, kept},
		{"another dialog has a like name", []string{"open", "open save_note=note", "open save_notes=all"}, kept},
		{"another page shares the header", []string{"header save_note", "header print"}, kept},
		{"both names are declared together", []string{"open save_note", "open save_notes", "open save_note save_notes", "open save_notes"}, kept},
		{"the release is rolled back", []string{"open save_note", "open save_notes", "open save_note"}, kept},
		{"both live on for days", []string{"open save_note", "open save_notes", "+day", "open save_note", "open save_notes"}, kept},
		{"it comes back after a failure", []string{"open save_note", "!save_note", "open save_note"}, kept},
		{"it is renamed in its editor", []string{"open", "open type save_note", "open", "open type save_notes", "open"}, "save_notes"},
		{"it keeps only its description and place", []string{"open save_note=Save", "open commit=Save print=Print"}, "commit"},
		{"it is alone in its dialog", []string{"open", "open save_note=Save", "open save_notes=Save"}, "save_notes"},
		{"an old tab reconnects during the release", []string{"open save_note", "open save_notes", "open save_note", "open save_notes"}, "save_notes"},
		{"it is replaced, and a step fails", []string{"open save_note", "open commit", "!save_note"}, "commit"},
		{"it is removed, and a step fails", []string{"open save_note save_notes", "open save_notes", "!save_note"}, unnamed},
		{"it was never seen", []string{"open save_notes", "!save_note"}, "save_notes"},
	} {
		got, gone := replay(c.events...).gone("save_note")
		if !gone {
			got = kept
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.story, got, c.want)
		}
	}
}

func TestDialogsThatOpenInAnyOrderAreNeverDrift(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		events := []string{"open=Open"}
		for range 12 {
			catalogue := "open=Open"
			for dialog := range 5 {
				if random.IntN(3) == 0 {
					catalogue += fmt.Sprintf(" type_%d=Type%[1]d save_%[1]d=Save%[1]d", dialog)
				}
			}
			events = append(events, catalogue)
			known := replay(events...)
			for name := range known {
				if likely, gone := known.gone(name); gone {
					t.Fatalf("after %q, %s seems renamed to %q", events, name, likely)
				}
			}
		}
	}
}
