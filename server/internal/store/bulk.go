package store

import (
	"errors"
	"regexp"
	"slices"
)

// A Bulk is a statement about one row that many writes make. The rows of the writes
// that share a round trip are joined into one statement, which costs far less than one each.
//
// Each write's statements keep their order, but the rows of different writes may pass
// each other. A Bulk therefore suits a row that is new, or one that its WHERE guards.
type Bulk struct {
	query string
	// The parts of an INSERT: up to VALUES, inside its brackets, and after them.
	into, values, onConflict string
	// The parts of an UPDATE: up to WHERE, the column that $1 must equal, and after that.
	set, key, guard string
}

var (
	bulkInsert = regexp.MustCompile(`(?s)^INSERT (INTO .+?)\s+VALUES \((.+?)\)(\s+ON CONFLICT.* DO NOTHING)?$`)
	bulkUpdate = regexp.MustCompile(`(?s)^(UPDATE .+?)\s+WHERE (\w+) = \$1\b(.*)$`)
)

// NewBulk takes INSERT INTO ... VALUES (...), perhaps with ON CONFLICT ... DO NOTHING,
// or UPDATE ... WHERE key = $1 AND ..., in which no index but the key's is of use.
func NewBulk(query string) *Bulk {
	if m := bulkInsert.FindStringSubmatch(query); m != nil {
		return &Bulk{query: query, into: m[1], values: m[2], onConflict: m[3]}
	} else if m := bulkUpdate.FindStringSubmatch(query); m != nil {
		return &Bulk{query: query, set: m[1], key: m[2], guard: m[3]}
	}
	panic("not a statement about one row: " + query)
}

// Send is [Tx.Send] for one row of an INSERT.
func (b *Bulk) Send(tx *Tx, args ...any) error {
	if b.into == "" { // of two updates of one row, a joined statement would make only one
		return tx.Send(b.query, args...)
	}
	return tx.gather(b, later, args)
}

// Likely is Exec for a row that is nearly always changed. Inside [Store.WriteRepeatable]
// it says so without waiting. If that proves wrong, the change is undone and run
// again, and then gets the true count.
func (b *Bulk) Likely(tx *Tx, args ...any) (changed int64, _ error) {
	if !tx.hopeful {
		return tx.Exec(b.query, args...)
	}
	return 1, tx.gather(b, likely, args)
}

var errUnlikely = errors.New("a statement did not change the one row that it was likely to")

// bulkRows are rows that go in one statement. Their arguments lie end to end, in stored form.
type bulkRows struct {
	*Bulk
	when  urgency
	width int
	args  []any
}

func (r *bulkRows) count() int { return len(r.args) / r.width }

// maxGatheredBytes bounds a joined statement, but for its last row.
const maxGatheredBytes = 1 << 20

// A gathering is the rows that wait to be joined, in the order that they will be sent in.
type gathering struct {
	waiting []*bulkRows
	bytes   int
	sent    int // how many statements came before waiting[0]
}

// gather adds a row to the first statement that it fits and that does not come before the write's last.
func (tx *Tx) gather(b *Bulk, when urgency, args []any) error {
	if tx.failure != nil {
		return tx.failure
	}
	g := tx.gathering
	at := max(tx.place-g.sent, 0)
	for at < len(g.waiting) && (g.waiting[at].Bulk != b || g.waiting[at].when != when) {
		at++
	}
	if at == len(g.waiting) {
		g.waiting = append(g.waiting, &bulkRows{Bulk: b, when: when, width: len(args)})
	}
	rows := g.waiting[at]
	if tx.place = g.sent + at; len(rows.args) == cap(rows.args) {
		rows.args = slices.Grow(rows.args, max(4*len(args), 3*len(rows.args)))
	}
	for _, arg := range args {
		column := toColumn(arg)
		text, _ := column.(string)
		rows.args, g.bytes = append(rows.args, column), g.bytes+8+len(text)
	}
	if g.bytes >= maxGatheredBytes {
		return tx.sendGathered()
	}
	return nil
}

// sendGathered comes before any other statement, and at the end of a group of writes.
func (tx *Tx) sendGathered() error {
	g := tx.gathering
	for _, rows := range g.waiting {
		if tx.failure == nil {
			tx.failure = tx.session.execBulk(rows)
		}
	}
	*g = gathering{sent: g.sent + len(g.waiting)}
	return tx.failure
}
