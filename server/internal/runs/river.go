package runs

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// timerPrecision is how often River looks for jobs that it was not notified of.
	timerPrecision = 100 * time.Millisecond
	sweepPeriod    = 500 * time.Millisecond
	// lateJob is how overdue a run must be before its job is thought lost.
	lateJob = 2 * time.Second
)

// resumeJob is stored in River's table, so its kind and field must stay readable.
type resumeJob struct {
	Run string `json:"run"`
}

func (resumeJob) Kind() string { return "resume_run" }

// riverDispatcher serves the nodes that share PostgreSQL. River carries each queued,
// woken, retried or sleeping run to one of them. Every node also sweeps for leases
// that have run out and for jobs that went down with a node, which River's own
// rescuer would take minutes to find.
type riverDispatcher struct {
	db     *store.Store
	log    *slog.Logger
	lease  time.Duration
	resume resumeFunc
	client *river.Client[pgx.Tx]
}

func (d *riverDispatcher) open(ctx context.Context) (err error) {
	d.db.OnStall(d.lease/2, d.renewEveryLease)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(d.work))
	d.client, err = river.NewClient(riverpgxv5.New(d.db.Pool()), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: dispatchBatch}},
		FetchCooldown: 5 * time.Millisecond, FetchPollInterval: timerPrecision,
		CompletedJobRetentionPeriod: time.Minute, RescueStuckJobsAfter: 5 * time.Minute,
		Logger: slog.New(warningsOnly{d.log.Handler()}),
	})
	if err != nil {
		return err
	}
	return d.client.Start(context.WithoutCancel(ctx))
}

// renewEveryLease stands in for the renewals that a long transaction, such as that of a
// large batch, has held up on every node.
func (d *riverDispatcher) renewEveryLease(tx *store.Tx) error {
	return tx.Send(`UPDATE runs SET due_at = $1 WHERE status = 'Running' AND parent_id = ''`, store.Now().Add(d.lease))
}

// work spends no write on the timer of a run that was woken before its time.
func (d *riverDispatcher) work(ctx context.Context, job *river.Job[resumeJob]) error {
	if job.ScheduledAt.Sub(job.CreatedAt) > time.Second {
		var due bool
		err := d.db.Read(ctx).QueryRow(`SELECT EXISTS (SELECT 1 FROM runs WHERE id = $1 AND due_at <= $2)`, job.Args.Run, store.Now()).Scan(&due)
		if !due {
			return err
		}
	}
	return d.resume(ctx, job.Args.Run)
}

func (d *riverDispatcher) enqueue(tx *store.Tx, runID string, at time.Time) {
	tx.Enqueue(resumeJob{runID}, at)
}

func (d *riverDispatcher) run(ctx context.Context) {
	for nap := time.Duration(0); sleep(ctx, nap); {
		now := store.Now()
		found, err := resumeAll(ctx, d.db, d.resume,
			`SELECT id FROM runs WHERE due_at <= $1 AND (status = 'Running' OR due_at <= $2) ORDER BY due_at LIMIT $3`, now, now.Add(-lateJob), dispatchBatch)
		switch nap = min(sweepPeriod, d.lease/4); {
		case err != nil && ctx.Err() == nil:
			d.log.Warn("runs could not be resumed", "error", err)
			d.outlast(ctx)
		case found == dispatchBatch:
			nap = 0
		}
	}
	stopping, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := d.client.StopAndCancel(stopping); err != nil {
		d.log.Warn("the job queue did not stop in time", "error", err)
	}
}

// outlast waits for the database to come back, and then for the other nodes to renew
// the leases that they could not while it was away.
func (d *riverDispatcher) outlast(ctx context.Context) {
	for d.db.Ping(ctx) != nil && sleep(ctx, outagePause) {
		continue
	}
	sleep(ctx, d.lease/2)
}

// sleep reports false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// warningsOnly keeps River's routine reports out of the server's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
