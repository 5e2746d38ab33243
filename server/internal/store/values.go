package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"slices"
	"time"
)

// toColumns converts the arguments that have a stored form of their own.
func toColumns(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = toColumn(arg)
	}
	return args
}

func toColumn(arg any) any {
	switch v := arg.(type) {
	case time.Time:
		if v.IsZero() {
			return nil
		}
		return v.UnixMicro()
	case json.RawMessage:
		if v == nil {
			return nil
		}
		return string(v)
	}
	return arg
}

// fromColumns is the reverse of toColumns, for the destinations of a Scan.
func fromColumns(dest []any) []any {
	dest = slices.Clone(dest)
	for i, d := range dest {
		switch v := d.(type) {
		case *time.Time:
			dest[i] = (*timeColumn)(v)
		case *json.RawMessage:
			dest[i] = (*[]byte)(v)
		}
	}
	return dest
}

type timeColumn time.Time

func (t *timeColumn) Scan(src any) error {
	var micros sql.NullInt64
	err := micros.Scan(src)
	if *t = (timeColumn{}); micros.Valid {
		*t = timeColumn(time.UnixMicro(micros.Int64).UTC())
	}
	return err
}

// Now returns the time as the database will give it back: in UTC, to the microsecond.
func Now() time.Time {
	return time.Now().UTC().Truncate(time.Microsecond)
}

// JSON stores v as JSON text when it is an argument. In Scan, v is a pointer to
// decode into, which NULL leaves alone.
func JSON(v any) any { return jsonColumn{v} }

type jsonColumn struct{ v any }

func (j jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(j.v)
	return string(text), err
}

func (j jsonColumn) Scan(src any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(src); err != nil || !text.Valid {
		return err
	}
	return json.Unmarshal(text.V, j.v)
}
