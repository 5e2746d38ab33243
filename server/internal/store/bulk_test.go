package store

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var (
	insertNote = NewBulk(`INSERT INTO notes (id, body) VALUES ($1, $2)`)
	offerNote  = NewBulk(`INSERT INTO notes (id, body) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING`)
	changeNote = NewBulk(`UPDATE notes SET body = body || $2 WHERE id = $1 AND body IS NOT NULL`)
)

func noteBodies(t testing.TB, r Reader) map[int]string {
	bodies := map[int]string{}
	err := r.Query(`SELECT id, body FROM notes`, nil, func(row Row) error {
		var id int
		var body string
		err := row.Scan(&id, &body)
		bodies[id] = body
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return bodies
}

type noteStep struct {
	verb, text string
	id         int
}

// model does to a map what the step does to the table, and returns the count.
func (s noteStep) model(notes map[int]string) (changed int64) {
	if _, exists := notes[s.id]; exists == (s.verb == "change") {
		notes[s.id] += s.text
		return 1
	}
	return 0
}

func TestJoinedRowsDoWhatTheirStatementsWouldOneByOne(t *testing.T) {
	s := open(t, anywhere(t))
	rapid.Check(t, func(rt *rapid.T) {
		exec(t, s, `DELETE FROM notes`)
		want := map[int]string{}
		var changes []func(*Tx) error
		var counts, wantCounts [40][]int64
		guessWell := rapid.Bool().Draw(rt, "guess well")
		for w := range rapid.IntRange(1, len(counts)).Draw(rt, "writes") {
			var steps []noteStep
			for range rapid.IntRange(1, 4).Draw(rt, "steps") {
				step := noteStep{
					rapid.SampledFrom([]string{"offer", "change"}).Draw(rt, "verb"),
					rapid.SampledFrom([]string{"", "a", `"{b,\}'`, "NULL", "é"}).Draw(rt, "text"), 2*w + rapid.IntRange(0, 1).Draw(rt, "note"),
				}
				if changed := step.model(want); changed == 1 || !guessWell {
					steps, wantCounts[w] = append(steps, step), append(wantCounts[w], changed)
				}
			}
			changes = append(changes, func(tx *Tx) error {
				counts[w] = nil
				for _, step := range steps {
					changed, err := map[string]*Bulk{"offer": offerNote, "change": changeNote}[step.verb].Likely(tx, step.id, step.text)
					if counts[w] = append(counts[w], changed); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err := errors.Join(togetherAs(s, func(int) bool { return true }, changes...)...); err != nil {
			rt.Fatal(err)
		}
		if got := noteBodies(t, s.Read(t.Context())); !maps.Equal(got, want) || fmt.Sprint(counts) != fmt.Sprint(wantCounts) {
			rt.Fatalf("stored %v with the counts %v, want %v with %v", got, counts, want, wantCounts)
		}
	})
}

func TestAWriteReadsTheRowsThatItSent(t *testing.T) {
	s := open(t, anywhere(t))
	large := strings.Repeat("x", maxGatheredBytes/3)
	err := s.Write(t.Context(), func(tx *Tx) (err error) {
		for id := range 8 {
			err = errors.Join(err, insertNote.Send(tx, id, large))
		}
		if got := noteBodies(t, tx); len(got) != 8 || got[7] != large {
			t.Errorf("the write read %d of its 8 notes", len(got))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
