package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

func init() { rows["concurrent"] = concurrentRuns }

// concurrentRuns starts 200 agent runs at once over HTTP. Each makes one streamed
// call, through the OpenAI SDK, to a local server that takes 500 ms.
func concurrentRuns(ctx context.Context, dir string) ([]line, error) {
	const count = 200
	model := httptest.NewServer(http.HandlerFunc(slowModel))
	defer model.Close()
	s, err := startStepwell(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.publishAgent(model.URL); err != nil {
		return nil, err
	}
	var ours, bare []time.Duration
	for range 5 {
		began := time.Now()
		if err := repeat(count, count, func(int) error { return s.runToEnd("reply", `{"prompt": "Hi"}`, `"Hello"`) }); err != nil {
			return nil, err
		}
		ours, began = append(ours, time.Since(began)), time.Now()
		if err := (client{url: model.URL}).call(http.MethodPost, "/chat/completions", `{}`, nil); err != nil {
			return nil, err
		}
		bare = append(bare, time.Since(began))
	}
	ratio := float64(median(ours)) / float64(median(bare))
	return []line{{"200 runs at once, one model call each", millis(median(ours)), "one call " + millis(median(bare)), fmt.Sprintf("%.2fx", ratio), "within 1.5x", ratio <= 1.5}}, nil
}

func (s *stepwell) publishAgent(modelURL string) error {
	if err := s.call(http.MethodPut, "/api/models/default", fmt.Sprintf(`{"provider": "openai", "model": "slow", "baseUrl": %q}`, modelURL), nil); err != nil {
		return err
	}
	if err := s.call(http.MethodPut, "/api/agents/greeter", `{"instructions": "Greet."}`, nil); err != nil {
		return err
	}
	return s.publish("reply", `{"flowKind": "direct", "target": {"kind": "agent", "id": "greeter"}}`)
}

func slowModel(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	time.Sleep(500 * time.Millisecond)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, `data: {"id": "1", "choices": [{"index": 0, "delta": {"role": "assistant", "content": "Hello"}}]}`+"\n\n",
		`data: {"id": "1", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}`+"\n\n", "data: [DONE]\n\n")
}
