package store

import (
	"strconv"
	"strings"
)

// maxJoinedRows bounds an INSERT, which is prepared once for each count of rows.
const maxJoinedRows = 16

// A join is a Bulk's statement for some count of rows.
type join struct {
	*Bulk
	count int
}

// execBulk joins inserts. An update gains nothing by it.
func (s *sqliteSession) execBulk(rows *bulkRows) error {
	for args := rows.args; len(args) > 0; {
		query, count := rows.query, 1
		if rows.into != "" {
			count = min(len(args)/rows.width, maxJoinedRows)
			query = s.joined(join{rows.Bulk, count}, rows.width)
		}
		changed, err := s.statements.exec(query, args[:count*rows.width]...)
		if err != nil {
			return err
		} else if rows.when == likely && changed != int64(count) {
			return errUnlikely
		}
		args = args[count*rows.width:]
	}
	return nil
}

func (s *sqliteSession) joined(j join, width int) string {
	if s.joins[j] == "" {
		values := make([]string, j.count)
		for row := range values {
			values[row] = placeholder.ReplaceAllStringFunc(j.values, func(place string) string {
				n, _ := strconv.Atoi(place[1:]) // it is digits
				return "$" + strconv.Itoa(row*width+n)
			})
		}
		// A failed write is undone whole, so OR FAIL spares the statement a journal of its own.
		s.joins[j] = "INSERT OR FAIL " + j.into + " VALUES (" + strings.Join(values, "), (") + ")" + j.onConflict
	}
	return s.joins[j]
}
