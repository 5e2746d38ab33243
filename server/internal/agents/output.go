package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/exact"
)

// accept makes text the reply, or returns what is wrong with it.
func (l *loop) accept(text string) error {
	text = Spoken(text)
	if strings.TrimSpace(text) == "" {
		return errors.New("it is empty")
	}
	output := jsonString(text)
	if l.task.Schema != nil {
		var err error
		if output, err = l.structured(text); err != nil {
			return err
		}
	}
	l.reply.Text, l.reply.Output = text, output
	return nil
}

var (
	thinking = regexp.MustCompile(`(?s)\A\s*<think>.*?</think>\s*`)
	fenced   = regexp.MustCompile("(?s)```(?i:json)?\\s*(.*?)\\s*```")
)

// Spoken returns a model's text without its thinking, which servers that have no
// reasoning parser leave in it.
func Spoken(text string) string { return thinking.ReplaceAllString(text, "") }

// structured reads an answer that is JSON, or holds one code block of it.
func (l *loop) structured(text string) (json.RawMessage, error) {
	output, err := canonical(text)
	if err != nil {
		if blocks := fenced.FindAllStringSubmatch(text, 2); len(blocks) == 1 {
			output, err = canonical(blocks[0][1])
		}
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if problems := flows.CheckValue(l.task.Schema, output); problems != nil {
		return nil, fmt.Errorf("it does not satisfy the schema: %w", problems)
	}
	if l.task.Check != nil {
		return output, l.task.Check(output)
	}
	return output, nil
}

// canonical decodes JSON and encodes it again. What is validated, approved and
// sent is then one value, even if the text repeats a key; numbers keep their digits.
func canonical(text string) (json.RawMessage, error) {
	var whole json.RawMessage
	if err := json.Unmarshal([]byte(text), &whole); err != nil {
		return nil, err
	}
	value, err := exact.Decode(whole)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// checkArguments returns a call's arguments in canonical form, or what is wrong with them.
func checkArguments(schema json.RawMessage, text string) (json.RawMessage, error) {
	arguments, err := canonical(text)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not JSON: %w", err)
	}
	if arguments[0] != '{' {
		return nil, errors.New("the arguments must be a JSON object")
	}
	// Only an MCP server's schema can be one that does not compile here, such as
	// for a pattern with a lookahead. That server checks its own arguments.
	if problems := flows.CheckValue(schema, arguments); problems != nil && flows.CheckSchema(schema) == nil {
		return nil, fmt.Errorf("the arguments do not satisfy the tool's schema: %w", problems)
	}
	return arguments, nil
}
