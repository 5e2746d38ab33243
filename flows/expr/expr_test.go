package expr_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/flows/expr"
)

const order = `{"qty":3,"price":2.5,"id":9007199254740993,"huge":18446744073709551615,"name":"<Ann>","none":null,
	"tags":["a","b"],"lines":[{"n":1},{"n":2.5}],"trap":"${input.id}"}`

func vars(t interface{ Fatal(...any) }, input string) expr.Vars {
	value, err := expr.Decode([]byte(input))
	if err != nil {
		t.Fatal(err)
	}
	return expr.Vars{"input": value, "nodes": map[string]any{"a-b": map[string]any{"output": int64(1)}}}
}

func quoted(text string) json.RawMessage {
	encoded, _ := json.Marshal(text)
	return encoded
}

func TestValue(t *testing.T) {
	for template, want := range map[string]string{
		`${input.qty}`:                                           `3`,
		`${input.id + 2}`:                                        `9007199254740995`,
		`${input.huge}`:                                          `18446744073709551615`,
		`${input.qty * input.price}`:                             `7.5`,
		`${input.price - 1}`:                                     `1.5`,
		`${size(input.tags) + 0.5}`:                              `2.5`,
		`${input.qty / 2}`:                                       `1.5`,
		`${input.tags[input.qty / 3]}`:                           `"b"`,
		`${int(7 / 2)}`:                                          `3`,
		`${input.price % 2}`:                                     `0.5`,
		`${input.price > 2 && input.qty == 3.0}`:                 `true`,
		`${input.lines.map(item, item.n * 2)}`:                   `[2,5]`,
		`${input.none}`:                                          `null`,
		`${input.?missing}`:                                      `null`,
		`${input.?missing.orValue("x")}`:                         `"x"`,
		`${{"k": {"j": "}"}}}`:                                   `{"k":{"j":"}"}}`,
		`${r'\' + '''}'x'''}`:                                    `"\\}'x"`,
		`${nodes["a-b"].output}`:                                 `1`,
		`${has(nodes.other)}`:                                    `false`,
		`${input.tags.join("+").replace("+", "-")}`:              `"a-b"`,
		`Hi ${input.name}, ${input.tags}${input.none}`:           `"Hi <Ann>, [\"a\",\"b\"]"`,
		`${timestamp("2030-01-01T00:00:00Z") + duration("90m")}`: `"2030-01-01T01:30:00Z"`,
		`$${input.qty} costs $5`:                                 `"${input.qty} costs $5"`,
		`${input.trap} `:                                         `"${input.id} "`,
	} {
		got, err := expr.Value(quoted(template), vars(t, order))
		if err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", template, got, err, want)
		}
	}
}

func TestValueFillsEveryDepthButNoKey(t *testing.T) {
	got, err := expr.Value([]byte(`{"${k}":[{"n":"${input.qty}"},12345678901234567890123]}`), vars(t, order))
	if want := `{"${k}":[{"n":3},12345678901234567890123]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for template, want := range map[string]string{
		`${input.missing}`:          "no such key: missing",
		`${inptu.qty}`:              `did you mean "input"?`,
		`${approved}`:               "put text in quotes",
		`${input.qty +}`:            "Syntax error",
		`${input.qty`:               "no closing }",
		`${ }`:                      "empty",
		`${input.price / 0}`:        "division by zero",
		`${input.name + input.qty}`: "cannot combine string with int",
		`${input.id * input.id}`:    "overflow",
		`${1e308 * 10}`:             "not a finite number",
		`${{1: 2}}`:                 "keys of an object",
		`${b"x"}`:                   "no JSON form",
	} {
		if _, err := expr.Value(quoted(template), vars(t, order)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", template, err, want)
		}
	}
	if _, err := expr.Bool("input.name", vars(t, order)); err == nil || !strings.Contains(err.Error(), "true or false") {
		t.Errorf("a string as a condition: %v", err)
	}
}

func TestRunawayExpressionsAreStopped(t *testing.T) {
	large := vars(t, fmt.Sprintf(`{"s":%q,"l":[%s0]}`, strings.Repeat("x", 200_000), strings.Repeat("0,", 999)))
	doubled := `[1]` + strings.Repeat(`.map(a, [a, a])`, 40)
	for name, source := range map[string]string{
		"nested loops":   `input.l.all(a, input.l.all(b, input.l.all(c, true)))`,
		"doubled text":   `[input.s]` + strings.Repeat(`.map(a, a + a)`, 40),
		"doubled list":   `[input.l]` + strings.Repeat(`.map(a, a + a)`, 40),
		"doubled tree":   doubled,
		"compared trees": doubled + " == " + doubled,
		"encoded tree":   "json.encode(" + doubled + ")",
		"replace":        `input.s.replace("x", input.s)`,
		"join":           `input.s.split("").join(input.s)`,
		"range":          `lists.range(2000000000)`,
		"repeated text":  `input.l.map(a, input.s)`,
		"long":           strings.Repeat("1+", expr.MaxLength) + "1",
		"deep":           strings.Repeat("[", 500) + strings.Repeat("]", 500),
	} {
		t.Run(name, func(t *testing.T) {
			_, err := expr.Value(quoted("${"+source+"}"), large)
			if err == nil || !strings.ContainsAny(err.Error(), "0123456789") || strings.Contains(err.Error(), "unknown name") {
				t.Errorf("got %v, want an error that states a limit", err)
			}
			t.Log(err)
		})
	}
}

func TestLargeInputsAreWithinTheLimits(t *testing.T) {
	input := vars(t, `[`+strings.Repeat(`{"total":2.5,"note":"a note of some length"},`, 19_999)+`{"total":9}]`)
	got, err := expr.Text(`${input.filter(o, o.total > 2).map(o, o.total * 2).size()} of ${size(input)}`, input)
	if err != nil || got != "20000 of 20000" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReads(t *testing.T) {
	e, err := expr.Compile(`has(nodes.a) && nodes["b-c"].?output.x[0].y == input.list.map(item, item.n + index)[item] && nodes[input.k]`)
	if err != nil {
		t.Fatal(err)
	}
	want := [][]string{{"nodes", "a"}, {"nodes", "b-c", "output", "x"}, {"input", "list"}, {"index"}, {"item"}, {"nodes"}, {"input", "k"}}
	if diff := cmp.Diff(want, e.Reads()); diff != "" {
		t.Error(diff)
	}
}

func TestTextSurvivesInsertionAndEscaping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune(`${}"'\aé `))).Draw(t, "text")
		if got, err := expr.Text("${input}", vars(t, string(quoted(text)))); err != nil || got != text {
			t.Fatalf("inserted: %q, %v", got, err)
		}
		if got, err := expr.Text(strings.ReplaceAll(text, "${", "$${"), nil); err != nil || got != text {
			t.Fatalf("escaped: %q, %v", got, err)
		}
		if got, err := expr.Text("${"+string(quoted(text))+"}", expr.Vars{}); err != nil || got != text {
			t.Fatalf("as a literal: %q, %v", got, err)
		}
	})
}

func TestArithmeticIgnoresHowANumberIsSpelled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.IntRange(1, 1e6).Draw(t, "a"), rapid.IntRange(1, 1e6).Draw(t, "b")
		template := "${input[0] " + rapid.SampledFrom(strings.Fields("+ - * / % < == >=")).Draw(t, "operator") + " input[1]}"
		want, _ := expr.Text(template, vars(t, fmt.Sprintf("[%d,%d]", a, b)))
		for _, spelling := range []string{"[%d.0,%d]", "[%d,%d.0]", "[%d.0,%d.0]"} {
			if got, err := expr.Text(template, vars(t, fmt.Sprintf(spelling, a, b))); err != nil || got != want {
				t.Fatalf("%s gives %s, %v; integers give %s", spelling, got, err, want)
			}
		}
	})
}

func BenchmarkValue(b *testing.B) {
	input, template := vars(b, order), []byte(`{"total":"${input.qty * input.price}","to":"Dear ${input.name}"}`)
	for b.Loop() {
		if _, err := expr.Value(template, input); err != nil {
			b.Fatal(err)
		}
	}
}
