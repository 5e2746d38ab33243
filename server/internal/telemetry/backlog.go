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

var databaseUp = prometheus.NewDesc("stepwell_database_up", "0 if the database did not answer, and the gauges that come from it are missing.", nil, nil)

func (backlog) Describe(out chan<- *prometheus.Desc) {
	out <- databaseUp
	for desc := range backlogQueries {
		out <- desc
	}
}

func (b backlog) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	up := 1.0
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
			up = 0
			break
		}
	}
	out <- prometheus.MustNewConstMetric(databaseUp, prometheus.GaugeValue, up)
}
