package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// AgentRecord is one generation of an agent, with who made it.
type AgentRecord struct {
	flows.Agent
	UpdatedAt time.Time `json:"updatedAt"`
	UpdatedBy string    `json:"updatedBy"`
}

const selectAgents = `SELECT g.name, g.generation, g.spec, g.created_at, g.created_by FROM agent_generations g JOIN agents a ON a.name = g.name`

func scanAgent(row store.Row) (a AgentRecord, err error) {
	err = row.Scan(&a.Name, &a.Generation, store.JSON(&a.AgentSpec), &a.UpdatedAt, &a.UpdatedBy)
	return a, err
}

// readAgent returns a generation, or the newest if that is 0.
func readAgent(db store.Reader, name string, generation int) (AgentRecord, error) {
	agent, err := scanAgent(db.QueryRow(selectAgents+` WHERE a.name = $1 AND g.generation = COALESCE(NULLIF($2, 0), a.generation)`, name, generation))
	if generation == 0 || !errors.Is(err, store.ErrNoRows) {
		return agent, orMissing(err, "agent", name)
	}
	newest, err := readAgent(db, name, 0)
	return agent, cmp.Or[error](err, fault.New(fault.NotFound, "agent %q has no generation %d; its newest is %d", name, generation, newest.Generation))
}

// Agent returns a generation of an agent, or the newest if that is 0.
func (c *Catalog) Agent(ctx context.Context, name string, generation int) (AgentRecord, error) {
	agent, err := readAgent(c.db.Read(ctx), name, generation)
	return agent, suggest(c.db.Read(ctx), err)
}

// Agents returns the newest generation of up to limit agents whose names follow after.
func (c *Catalog) Agents(ctx context.Context, after string, limit int) ([]AgentRecord, error) {
	return store.All(c.db.Read(ctx), scanAgent, selectAgents+` WHERE a.name > $1 AND g.generation = a.generation ORDER BY a.name LIMIT $2`, after, limit)
}

// PutAgent makes spec the agent's newest generation, unless it already means the
// same. Runs under way, and published entries, keep the generation that they have.
func (c *Catalog) PutAgent(ctx context.Context, name string, spec flows.AgentSpec) (agent AgentRecord, err error) {
	if err := Invalid(append(flows.CheckName(name).Under("name"), spec.Validate()...), "agent %.100q is not valid", name); err != nil {
		return agent, err
	}
	spec = spec.WithDefaults()
	err = c.write(ctx, "agent.put", name, func(tx *store.Tx) error {
		if agent, err = readAgent(tx, name, 0); err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
		if bytes.Equal(flows.Canonical(agent.AgentSpec), flows.Canonical(spec)) {
			return errUnchanged
		}
		agent = AgentRecord{flows.Agent{Name: name, Generation: agent.Generation + 1, AgentSpec: spec}, store.Now(), auth.From(ctx).String()}
		if err := addGeneration(tx, agent); err != nil {
			return err
		}
		return newWalk(tx, saving).fromAgent(&agent.Agent)
	})
	return agent, err
}

func addGeneration(tx *store.Tx, agent AgentRecord) error {
	_, err := tx.Exec(`INSERT INTO agents (name, generation) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET generation = excluded.generation`, agent.Name, agent.Generation)
	if err == nil {
		_, err = tx.Exec(`INSERT INTO agent_generations (name, generation, spec, created_at, created_by) VALUES ($1, $2, $3, $4, $5)`,
			agent.Name, agent.Generation, store.JSON(agent.AgentSpec), agent.UpdatedAt, agent.UpdatedBy)
	}
	return cmp.Or(err, recordUses(tx, item{"agent", agent.Name, strconv.Itoa(agent.Generation)}, agent.Uses()))
}

// DeleteAgent removes an agent, its generations and its system flow, unless something still uses them.
func (c *Catalog) DeleteAgent(ctx context.Context, name string) error {
	return c.write(ctx, "agent.delete", name, func(tx *store.Tx) error {
		agent, err := readAgent(tx, name, 0)
		if err != nil {
			return err
		}
		system, _ := agent.DirectFlow()
		if err := c.removeFlow(ctx, tx, system.Name, "agent "+name); err != nil {
			return err
		}
		if user, err := usedBy("agent")(ctx, tx, name); err != nil || user != "" {
			return cmp.Or(err, inUse("agent "+name, user))
		}
		_, err = tx.Exec(`DELETE FROM agents WHERE name = $1`, name)
		return cmp.Or(err, forgetUses(tx, "agent", name))
	})
}
