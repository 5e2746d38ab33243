package telemetry

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// tracedReceipts bounds those of one run.
const tracedReceipts = 1000

// exportTree traces a run that has ended. A child waits for its root.
func (t *Tracer) exportTree(ctx context.Context, id string) error {
	ctx = auth.With(ctx, auth.System)
	run, err := t.Runs.Summary(ctx, id)
	if err != nil || run.ParentID != "" {
		return err
	}
	var parent string
	if err := t.DB.Read(ctx).QueryRow(`SELECT traceparent FROM run_traces WHERE run_id = $1`, id).Scan(&parent); err != nil && !errors.Is(err, store.ErrNoRows) {
		return err
	}
	return t.exportRun(propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent}), run)
}

// span records something that is over. Of a failure it keeps only the code: no
// input, output or message leaves the server.
func (t *Tracer) span(ctx context.Context, name string, start, end time.Time, failure string, attributes ...attribute.KeyValue) context.Context {
	if t.unsent++; t.unsent == queuedSpans/2 {
		t.unsent = 0
		_ = t.provider.ForceFlush(ctx) // it fails only when ctx has ended
	}
	ctx, span := t.tracer.Start(ctx, strings.TrimSpace(name), trace.WithTimestamp(start), trace.WithAttributes(attributes...))
	if failure != "" {
		span.SetStatus(codes.Error, failure)
	}
	span.End(trace.WithTimestamp(end))
	return ctx
}

func codeOf(failure *runs.Failure) string {
	if failure == nil {
		return ""
	}
	return failure.Code
}

func (t *Tracer) exportRun(ctx context.Context, run runs.Record) error {
	end := cmp.Or(run.EndedAt, store.Now())
	ctx = t.span(ctx, "run "+run.FlowID, run.CreatedAt, end, codeOf(run.Error), attribute.String("stepwell.run.id", run.ID),
		attribute.String("stepwell.run.status", string(run.Status)), attribute.String("stepwell.flow.version", run.FlowVersion))
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return nil
	}
	run, err := t.Runs.Detail(ctx, run)
	if err != nil {
		return err
	}
	within, ofReceipt := map[string]context.Context{}, map[string]context.Context{}
	for _, step := range run.Steps {
		inner := t.span(enclosing(ctx, within, step.Key), step.Kind+" "+step.Name, step.StartedAt, cmp.Or(step.EndedAt, end), codeOf(step.Error), attributesOf(step)...)
		within[step.Key] = inner
		if step.Kind == "page" {
			ofReceipt[receiptID(step)] = inner
		}
		if step.ChildRunID != "" {
			child, err := t.Runs.Summary(ctx, step.ChildRunID)
			if err == nil {
				err = t.exportRun(inner, child)
			}
			if err != nil {
				return err
			}
		}
	}
	if len(ofReceipt) == 0 {
		return nil
	}
	found, _, err := t.Receipts.List(ctx, receipts.Filter{RunID: run.ID, Limit: tracedReceipts})
	for _, receipt := range found {
		t.exportReceipt(cmp.Or(ofReceipt[receipt.ID], ctx), receipt)
	}
	return err
}

// enclosing returns the span of the nearest step that a key lies inside, or else the run's.
func enclosing(run context.Context, within map[string]context.Context, key string) context.Context {
	for end := strings.LastIndexByte(key, '/'); end > 0; end = strings.LastIndexByte(key[:end], '/') {
		if ctx := within[key[:end]]; ctx != nil {
			return ctx
		}
	}
	return run
}

func attributesOf(step runs.StepRecord) []attribute.KeyValue {
	all := []attribute.KeyValue{attribute.String("stepwell.step.key", step.Key), attribute.Int("stepwell.step.attempts", step.Attempts)}
	if step.Kind != "turn" || step.Output == nil {
		return all
	}
	reply := gjson.ParseBytes(step.Output)
	all = append(all, attribute.String("gen_ai.operation.name", "chat"), attribute.String("gen_ai.agent.name", step.Name),
		attribute.String("gen_ai.provider.name", reply.Get("provider").Str), attribute.String("gen_ai.response.model", reply.Get("model").Str))
	if usage := reply.Get("usage"); usage.Exists() {
		all = append(all, attribute.Int64("gen_ai.usage.input_tokens", usage.Get("inputTokens").Int()), attribute.Int64("gen_ai.usage.output_tokens", usage.Get("outputTokens").Int()))
	}
	return all
}

func receiptID(step runs.StepRecord) string {
	if step.Error != nil {
		return gjson.GetBytes(step.Error.Details, "id").Str
	}
	return gjson.GetBytes(step.Output, "id").Str
}

// exportReceipt counts back from the receipt's arrival, since a browser's clock may be far off.
func (t *Tracer) exportReceipt(ctx context.Context, r receipts.StoredReceipt) {
	failure := ""
	if r.Error != nil {
		failure = string(r.Error.Code)
	}
	ctx = t.span(ctx, "tab "+r.Action, r.ReceivedAt.Add(-millis(r.Ms)), r.ReceivedAt, failure, attribute.String("stepwell.receipt.id", r.ID))
	t.exportPageSteps(ctx, r.Flow, r.ReceivedAt)
}

// exportPageSteps lays the steps end to end, as a receipt gives only their lengths.
func (t *Tracer) exportPageSteps(ctx context.Context, flow *page.FlowReport, end time.Time) {
	for i := 0; flow != nil && i < len(flow.Steps); i++ {
		step, failure := flow.Steps[len(flow.Steps)-1-i], ""
		if step.Status == page.Failed {
			failure = string(step.Status)
		} else if step.Status != page.Done {
			continue
		}
		start := end.Add(-millis(step.Ms))
		t.exportPageSteps(t.span(ctx, "step "+step.Action, start, end, failure, attribute.Int("stepwell.step.index", step.Index)), step.Flow, end)
		end = start
	}
}

func millis(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
