package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// execBulk holds back one statement, which takes an array for each argument.
func (s *postgresSession) execBulk(rows *bulkRows) (err error) {
	query, args, count := rows.query, rows.args, rows.count()
	if count > 1 {
		if query, err = s.joined(rows.Bulk); err != nil {
			return err
		}
		args = transpose(rows)
	}
	queued := s.held.Queue(query, args...)
	if rows.when == likely {
		queued.Fn = func(results pgx.BatchResults) error {
			tag, err := results.Exec()
			s.unlikely = s.unlikely || tag.RowsAffected() != int64(count)
			return err
		}
	}
	return s.flushIfFull()
}

func transpose(rows *bulkRows) []any {
	arrays := make([]any, rows.width)
	for i := range arrays {
		array := make(pgtype.FlatArray[any], rows.count())
		for row := range array {
			array[row] = rows.args[row*rows.width+i]
		}
		arrays[i] = array
	}
	return arrays
}

// joined returns a Bulk's statement for many rows. PostgreSQL says of which type each argument is.
func (s *postgresSession) joined(b *Bulk) (string, error) {
	if query, known := s.joins[b]; known {
		return query, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), roundTripTimeout)
	defer cancel()
	single, err := s.conn.Prepare(ctx, "", b.query)
	if err != nil {
		return "", err
	}
	var arrays, names []string
	for i, oid := range single.ParamOIDs {
		element, known := s.conn.TypeMap().TypeForOID(oid)
		if !known {
			return "", fmt.Errorf("argument %d is of no type that a column may have: %s", i+1, b.query)
		}
		arrays, names = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, element.Name)), append(names, fmt.Sprint("arg", i+1))
	}
	from := fmt.Sprintf(" FROM unnest(%s) AS given (%s)", strings.Join(arrays, ", "), strings.Join(names, ", "))
	named := func(part string) string { return placeholder.ReplaceAllString(part, "arg$1") }
	if b.into != "" {
		s.joins[b] = "INSERT " + b.into + " SELECT " + named(b.values) + from + b.onConflict
	} else {
		// With a plain =, a plan that is made while the table is small may read all of it.
		s.joins[b] = named(b.set) + from + " WHERE " + b.key + " = ANY (ARRAY[arg1])" + named(b.guard)
	}
	return s.joins[b], nil
}
