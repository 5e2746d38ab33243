package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
)

// Job is work for one of the cluster's River clients.
type Job = river.InsertManyParams

// Enqueue adds a job if the write commits, to be worked at the given time. It is for
// PostgreSQL alone, where [Store.Pool] is not nil.
func (tx *Tx) Enqueue(args river.JobArgs, at time.Time) {
	job := Job{Args: args}
	if at.After(time.Now()) {
		job.InsertOpts = &river.InsertOpts{ScheduledAt: at}
	}
	tx.jobs = append(tx.jobs, job)
}

// newInserter returns a River client that only adds jobs.
func newInserter() (*river.Client[pgx.Tx], error) {
	return river.NewClient(riverpgxv5.New(nil), &river.Config{
		FetchCooldown: river.FetchCooldownMin, // also the least time between two notifications of new jobs
		Hooks:         []rivertype.Hook{river.HookInsertBeginFunc(skipScheduler)},
	})
}

// skipScheduler makes a job that is due soon available at once, as River does for a
// short snooze. Its scheduler looks only every 5 s, and no job is fetched early.
func skipScheduler(_ context.Context, job *rivertype.JobInsertParams) error {
	if job.ScheduledAt != nil && time.Until(*job.ScheduledAt) < time.Minute {
		job.State = rivertype.JobStateAvailable
	}
	return nil
}
