package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // DBOS requires it even with a handle of ours
)

// peer is DBOS on the driver, journal mode and sync setting that Stepwell uses.
type peer struct {
	ctx     dbos.Context
	closeDB func() error
}

func startDBOS(ctx context.Context, dir string) (*peer, error) {
	const settings = "?_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_busy_timeout=30000&_foreign_keys=true&_cache_size=-32000"
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(dir, "dbos.db")+settings)
	if err != nil {
		return nil, err
	}
	// Its writers queue faster for one connection than for SQLite's lock.
	db.SetMaxOpenConns(1)
	return launchDBOS(ctx, dbos.Config{SQLiteSystemDB: db}, db.Close)
}

// startDBOSOnPostgres leaves DBOS its own pool of pgx connections.
func startDBOSOnPostgres(ctx context.Context, url string) (*peer, error) {
	return launchDBOS(ctx, dbos.Config{DatabaseURL: url}, func() error { return nil })
}

func launchDBOS(ctx context.Context, config dbos.Config, closeDB func() error) (*peer, error) {
	config.AppName, config.Logger = "bench", quiet
	durable, err := dbos.NewContext(ctx, config)
	if err != nil {
		return nil, errors.Join(err, closeDB())
	}
	dbos.RegisterWorkflow(durable, fiveSteps)
	dbos.RegisterWorkflow(durable, fiveCalls)
	dbos.RegisterWorkflow(durable, awaitAnswer)
	return &peer{durable, closeDB}, dbos.Launch(durable)
}

func (p *peer) Close() error {
	return errors.Join(dbos.Shutdown(p.ctx, time.Second), p.closeDB())
}

// counter is what the five steps hand on.
type counter struct {
	N int `json:"n"`
}

func fiveSteps(ctx dbos.Context, value counter) (_ counter, err error) {
	for i := 0; i < 5 && err == nil; i++ {
		value, err = dbos.RunAsStep(ctx, func(context.Context) (counter, error) { return counter{value.N + 1}, nil })
	}
	return value, err
}

func awaitAnswer(ctx dbos.Context, _ int) (string, error) {
	return dbos.Recv[string](ctx, "answer", time.Hour)
}

func (p *peer) runFiveSteps(input counter) (id string, output counter, err error) {
	handle, err := dbos.RunWorkflow(p.ctx, fiveSteps, input)
	if err != nil {
		return "", counter{}, err
	}
	output, err = handle.GetResult()
	return handle.GetWorkflowID(), output, err
}

// serve puts the five steps behind the barest handler that takes our request.
func (p *peer) serve() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input counter }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		id, output, err := p.runFiveSteps(request.Input)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"id": id, "status": "Succeeded", "output": output})
	}))
}
