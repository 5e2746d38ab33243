package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// A table is one of those that the migrations make.
type table struct {
	name    string
	columns []string
	counter string // the column that numbers its rows by itself, if one does
}

// OpenAt is Open with the schema as it stood after the given migration.
func OpenAt(ctx context.Context, dir string, schema int64) (*Store, error) {
	return openFolder(ctx, dir, schema)
}

// tablesAt lists the tables of a schema, each after those that it refers to. It asks
// an empty database, so that a table added by a migration is never left out of a copy.
func tablesAt(ctx context.Context, schema int64) (tables []table, err error) {
	dir, err := os.MkdirTemp("", "stepwell-schema-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	empty, err := OpenAt(ctx, dir, schema)
	if err != nil {
		return nil, err
	}
	const columns = `SELECT t.name, c.name, c.pk = 1 AND c.type = 'INTEGER' FROM sqlite_schema t JOIN pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence', 'goose_db_version', 'write_probe') ORDER BY t.rowid, c.cid`
	err = empty.Read(ctx).Query(columns, nil, func(row Row) error {
		var name, column string
		var counts bool
		err := row.Scan(&name, &column, &counts)
		if len(tables) == 0 || tables[len(tables)-1].name != name {
			tables = append(tables, table{name: name})
		}
		last := &tables[len(tables)-1]
		if last.columns = append(last.columns, `"`+column+`"`); counts {
			last.counter = column
		}
		return err
	})
	return tables, errors.Join(err, empty.Close())
}

// Fill copies every row of a snapshot into this database, which must be empty and have
// the same schema. Also, unless nil, adds to the transaction. Either all of it is
// stored or none is.
func (s *Store) Fill(ctx context.Context, from *Snapshot, also func(*Tx) error) (rows int64, err error) {
	tables, err := tablesAt(ctx, from.Schema)
	if err != nil {
		return 0, err
	}
	err = s.Write(ctx, func(tx *Tx) error {
		if err := s.readyToFill(tx, tables); err != nil {
			return err
		}
		for _, t := range tables {
			if err := t.copy(tx, from, s.Pool() != nil, &rows); err != nil {
				return fmt.Errorf("copy table %s: %w", t.name, err)
			}
			if t.counter != "" && s.Pool() != nil { // SQLite moves its own counters
				const moveCounter = `SELECT setval(pg_get_serial_sequence($1, $2), MAX("%s")) FROM "%s"`
				if err := tx.Send(fmt.Sprintf(moveCounter, t.counter, t.name), t.name, t.counter); err != nil {
					return err
				}
			}
		}
		if also == nil {
			return nil
		}
		return also(tx)
	})
	return rows, err
}

func (s *Store) readyToFill(tx *Tx, tables []table) error {
	for _, t := range tables {
		var used bool
		if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM "` + t.name + `")`).Scan(&used); err != nil {
			return err
		} else if used {
			return fmt.Errorf("the target database is in use (its table %s has rows), and nothing was changed; name an empty one", t.name)
		}
	}
	if s.Pool() == nil {
		return nil
	}
	return tx.Send(`SET LOCAL idle_in_transaction_session_timeout = 0`) // the source may be slow
}

// copy mends, for PostgreSQL, the text that only SQLite stores: a NUL, and bytes that
// are not UTF-8. Otherwise anyone who could type one could rule out a move.
func (t table) copy(tx *Tx, from Reader, mend bool, rows *int64) error {
	places := make([]string, len(t.columns))
	for i := range places {
		places[i] = "$" + strconv.Itoa(i+1)
	}
	columns := strings.Join(t.columns, ", ")
	insert := fmt.Sprintf(`INSERT INTO "%s" (%s) VALUES (%s)`, t.name, columns, strings.Join(places, ", "))
	return from.Query(fmt.Sprintf(`SELECT %s FROM "%s"`, columns, t.name), nil, func(row Row) error {
		values, into := make([]any, len(places)), make([]any, len(places))
		for i := range values {
			into[i] = &values[i]
		}
		if err := row.Scan(into...); err != nil {
			return err
		}
		for i, value := range values {
			if text, ok := value.(string); ok && mend {
				values[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
			}
		}
		*rows++
		return tx.Send(insert, values...)
	})
}
