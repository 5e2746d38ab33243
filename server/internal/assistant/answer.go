package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

const (
	// glanceBytes bounds the records and state that come with a message. The agent may read on.
	glanceBytes = 4000
	// tabPatience is how long a turn waits for a tab that is loading its next page.
	tabPatience = 5 * time.Second
)

// Agent is the engine's hook for agents. In a message's run the agent goes on from
// the conversation so far; in any other it starts afresh.
func (s *Service) Agent(r *runs.Run, target flows.Target, input json.RawMessage) (json.RawMessage, error) {
	if r.Flow().ID != FlowID {
		return s.Agents.Agent(r, target, input)
	}
	past, err := s.recall(r.Context(), r.ID())
	if err != nil {
		return nil, err
	}
	a := &answer{Service: s, run: r, speaker: &agents.Speaker{Agent: r.Snapshot().Agent(target), History: past.messages}, first: len(past.messages)}
	// The glance is never stored, as an app may show what it does not retain. A replay goes without.
	var glance string
	news, err := runs.Do(r, runs.Step{Key: "news"}, func(ctx context.Context) (string, error) {
		if !agents.MayReadPage(a.speaker.Agent) {
			return "", nil
		}
		glance = a.glance(ctx)
		return s.news(ctx, r, past)
	})
	if err != nil {
		return nil, err
	}
	a.said = news + agents.Prompt(input)
	a.speaker.Tell(glance + a.said)
	reply, err := s.Agents.Reply(r, a.speaker, agents.Task{Attend: a.attend})
	// Also when the run is stopped: the next message needs the receipts so far.
	return reply.Output, cmp.Or(err, a.save(context.WithoutCancel(r.Context())))
}

// answer is the agent's work on one message.
type answer struct {
	*Service
	run     *runs.Run
	speaker *agents.Speaker
	first   int    // where the message is in the speaker's history
	said    string // that message without the page, which would be stale by the next
	tabGone bool
}

// glance describes the page in brief. An agent that cannot have that still has its tools.
func (a *answer) glance(ctx context.Context) string {
	a.awaitTab(ctx)
	description, err := a.Agents.Pages.Describe(a.run, page.Query{Budget: glanceBytes})
	if err != nil || description == nil {
		return ""
	}
	description.Actions = nil
	return "The page as it is now:\n" + agents.PageContent(description, 2*glanceBytes) + "\n\n"
}

// attend is called before each model turn that is really taken.
func (a *answer) attend(ctx context.Context, recap func()) (done func(), err error) {
	if err := a.save(ctx); err != nil {
		return nil, err
	}
	a.awaitTab(ctx)
	asked, unsubscribe := bus.Signal(a.Bus, topicRecap(a.run.ID()))
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-asked:
				recap()
			case <-stop:
				return
			}
		}
	}()
	return func() { unsubscribe(); close(stop); <-stopped }, nil
}

// awaitTab keeps a reload from costing a turn its tools, or giving it another tab's.
// It waits in vain only once.
func (a *answer) awaitTab(ctx context.Context) {
	user, tab := a.run.Subject(), a.run.Tab()
	if tab == "" || a.tabGone {
		return
	}
	changed := make(chan struct{}, 1)
	defer a.Pages.OnOffer(func(whose auth.Subject) {
		if whose == user {
			bus.Nudge(changed)
		}
	})()
	ctx, cancel := context.WithTimeout(ctx, tabPatience)
	defer cancel()
	for !a.tabGone {
		if _, connected := a.Pages.Tab(ctx, user, tab); connected {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			a.tabGone = true
		}
	}
}

func (a *answer) save(ctx context.Context) error {
	transcript := slices.Clone(a.speaker.History[a.first:])
	transcript[0].Text = a.said
	return a.remember(ctx, a.run.ID(), models.Paired(transcript))
}
