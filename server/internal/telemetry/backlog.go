package telemetry

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// backlog reads the whole cluster's unfinished work at each scrape.
type backlog struct{ db *store.Store }

var backlogQueries = map[*prometheus.Desc]string{
	prometheus.NewDesc("stepwell_runs", "Unfinished runs in the database.", []string{"status"}, nil): `
		SELECT s.status, (SELECT COUNT(*) FROM runs WHERE runs.status = s.status) FROM (SELECT 'Pending' AS status UNION ALL SELECT 'Running'
		UNION ALL SELECT 'WaitingForInput' UNION ALL SELECT 'WaitingForPage' UNION ALL SELECT 'Sleeping') AS s`,
	prometheus.NewDesc("stepwell_webhook_messages_pending", "Messages that await an attempt.", []string{"webhook"}, nil): `
		SELECT name, (SELECT COUNT(*) FROM webhook_deliveries WHERE webhook = name AND due_at IS NOT NULL) FROM webhooks`,
	prometheus.NewDesc("stepwell_trigger_stalled", "1 if a trigger's last occurrence started no run.", []string{"trigger"}, nil): `
		SELECT name, CASE WHEN last_note = '' THEN 0 ELSE 1 END FROM trigger_states`,
}

func (backlog) Describe(out chan<- *prometheus.Desc) {
	for desc := range backlogQueries {
		out <- desc
	}
}

func (b backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for desc, query := range backlogQueries {
		err := b.db.Read(ctx).Query(query, nil, func(row store.Row) error {
			var label string
			var count int64
			err := row.Scan(&label, &count)
			if err == nil {
				out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(count), label)
			}
			return err
		})
		if err != nil {
			out <- prometheus.NewInvalidMetric(desc, err)
		}
	}
}
