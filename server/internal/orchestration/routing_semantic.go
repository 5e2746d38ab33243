package orchestration

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

const (
	defaultThreshold = 0.3
	// maxEmbedded is how much of an input is compared, so that it fits an embedding model.
	maxEmbedded   = 6000
	maxEmbeddings = 2000
)

// byMeaning takes the destination whose description's embedding is nearest to the input's.
func (o *router) byMeaning(ctx context.Context, r *runs.Run) (Choice, error) {
	choice, destinations := Choice{By: flows.RouteSemantic}, r.Definition().Destinations
	model, err := o.runner.Models.Model(ctx, setting(r, "model").Str)
	if err != nil {
		return choice, err
	}
	texts, vectors := []string{page.Clip(agents.Prompt(r.Input()), maxEmbedded)}, make([][]float64, len(destinations))
	for i, d := range destinations {
		if vectors[i] = o.embeddings.get(model, describe(r, d)); vectors[i] == nil {
			texts = append(texts, describe(r, d))
		}
	}
	var fresh [][]float64
	err = o.runner.Metered(ctx, r, func() (int64, error) {
		if fresh, choice.Usage, err = model.Embed(ctx, texts); choice.Usage == nil {
			return 0, err
		}
		return choice.Usage.TotalTokens, err
	})
	if err != nil {
		return choice, err
	}

	input, fresh := fresh[0], fresh[1:]
	nearest, best := 0, math.Inf(-1)
	for i, d := range destinations {
		if vectors[i] == nil {
			vectors[i], fresh = fresh[0], fresh[1:]
			o.embeddings.put(model, describe(r, d), vectors[i])
		}
		if len(vectors[i]) != len(input) {
			o.embeddings.clear()
			return choice, runs.Fail(string(models.CodeUnavailable), "model %q gave embeddings of different lengths", model.Name)
		}
		if score := cosine(input, vectors[i]); score > best {
			nearest, best = i, score
		}
	}
	threshold := defaultThreshold
	if given := setting(r, "threshold"); given.Exists() {
		threshold = given.Float()
	}
	choice.Reason = fmt.Sprintf("%s is nearest, with a similarity of %.2f; the threshold is %.2f", destinations[nearest].Target.ID, best, threshold)
	if best >= threshold {
		choice.Target = &destinations[nearest].Target
	}
	return choice, nil
}

func cosine(a, b []float64) float64 {
	var dot, aa, bb float64
	for i := range a {
		dot, aa, bb = dot+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
	}
	if aa*bb == 0 {
		return 0
	}
	return dot / math.Sqrt(aa*bb)
}

// embeddingCache keeps the embeddings of descriptions, and starts over when it is full.
type embeddingCache struct {
	mu      sync.Mutex
	vectors map[embeddingKey][]float64
}

type embeddingKey struct{ server, model, text string }

func (c *embeddingCache) get(model *models.Model, text string) []float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.vectors[embeddingKey{model.Spec.BaseURL, model.Spec.EmbeddingModel, text}]
}

func (c *embeddingCache) put(model *models.Model, text string, vector []float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.vectors == nil || len(c.vectors) == maxEmbeddings {
		c.vectors = map[embeddingKey][]float64{}
	}
	c.vectors[embeddingKey{model.Spec.BaseURL, model.Spec.EmbeddingModel, text}] = vector
}

func (c *embeddingCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.vectors = nil
}
