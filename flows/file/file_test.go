package file_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
)

const sample = `# A comment.
---
on: failure   # not a boolean
no: [yes, off, true, False, ~, "true", !!str 12]
numbers: [1.10, -0, 1e3, 12345678901234567890, 1_000, "007", 12:30, 2030-01-31]
text: |
  two
  lines é
base: &base {a: 1, b: 2}
merged: {<<: *base, b: 3, 4: *base}
---
# nothing
---
- kind: x
- kind: y
`

const sampleJSON = `{"on":"failure","no":["yes","off",true,false,null,"true","12"],` +
	`"numbers":[1.10,-0,1e3,12345678901234567890,"1_000","007","12:30","2030-01-31"],"text":"two\nlines é\n",` +
	`"base":{"a":1,"b":2},"merged":{"b":3,"4":{"a":1,"b":2},"a":1}} {"kind":"x"} {"kind":"y"}`

func parse(t *testing.T, name, text string) []file.Document {
	t.Helper()
	documents, problems := file.Parse(name, []byte(text))
	if problems != nil {
		t.Fatalf("%.2000v\nin:\n%.2000s", problems, text)
	}
	return documents
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, text := range map[string]string{"plain": sample, "BOM": "\ufeff" + sample, "CRLF": crlf, "UTF-16": utf16, "no last newline": strings.TrimSpace(sample)} {
		var got []string
		documents := parse(t, "f.yaml", text)
		for _, d := range documents {
			got = append(got, string(d.JSON))
			readsBack(t, d.JSON)
		}
		if strings.Join(got, " ") != sampleJSON {
			t.Errorf("%s:\n got %s\nwant %s", name, strings.Join(got, " "), sampleJSON)
		}
		if at := documents[0].Place("numbers[2]").String(); at != "f.yaml:5:21" {
			t.Errorf("%s: the third number is at %s", name, at)
		}
	}
}

func TestPathsLeadToTheirPlaces(t *testing.T) {
	for text, places := range map[string]map[string]string{
		"a:\n  b.c: [é, {d: 1}]\n  b: &x {e: 2}\nf: *x\n": {
			"": "1:1", "a.b.c[1].d": "2:13", "a.b.e": "3:10", "a.missing.x": "1:1", "a.b.c[9]": "2:3", "f.e": "3:10"},
		"\ufeff \r\n{\r\n\t\"\\ud83d\\ude00\\/\": \"é\", \"a\": [1,\r\n  {\"b\": null}]}": {
			"": "2:1", "😀/": "3:2", "a": "3:25", "a[1].b": "4:4"},
	} {
		document := parse(t, "f", text)[0]
		for path, want := range places {
			if got := document.Place(path).String(); got != "f:"+want {
				t.Errorf("%q in %q is at %s, want %s", path, text, got, want)
			}
		}
	}
}

func refused(t *testing.T, name, text string, want ...string) {
	t.Helper()
	_, problems := file.Parse(name, []byte(text))
	for _, part := range want {
		if len(problems) != 1 || !strings.Contains(problems.Error(), part) {
			t.Errorf("%.100q gives %.500q, want one problem with %q", text, problems.Error(), part)
		}
	}
}

func TestSlipsGetTheirPlaceAndFix(t *testing.T) {
	for _, c := range [][]string{
		{"a:\u00a01\nb: 2\n", "f:1:1:", "no-break space"},
		{"a:\n\tb: 1\n", "f:2:1:", "indent with spaces"},
		{"a: 1\nb: Note: hi\n", "f:2:8:", "put quotes around"},
		{"a: {b: ${input.x}}\n", "f:1:9:", "put the whole value in quotes"},
		{"a: {{slot}}\n", "f:1:4:", "{{slot}}, put it in quotes"},
		{"when: !input.ok\n", "f:1:7:", "reads as a tag"},
		{"when: ! input.ok\n", "f:1:7:", "reads as a tag"},
		{"kind: a\nname: b\nkind: c\n", "f:3:1:", "given twice, first on line 1"},
		{"zip: 01234\n", "f:1:6:", "could be text or a number"},
		{"a: [.inf]\n", "f:1:5:", "could be text or a number"},
		{"a: *nowhere\n", "f:1:4:", "nowhere"},
		{"a: {<<: 1}\n", "f:1:9:", "must be a mapping"},
		{"a: 1\nb: caf\xe9\n", "f:2:7:", "save the file as UTF-8"},
		{"a: 1\nb: \x01\n", "f:2:4:", "control character"},
		{"```yaml\na: 1\n```\n", "f:1:1:", "remove the ``` lines"},
		{"a: 1\nb:\u00a02\nc: 3\n", "no-break space"},
	} {
		refused(t, "f", c[0], c[1:]...)
	}
	refused(t, "f.json", "{\n  \"a\": 1,\n}", "f.json:3:1: is not valid JSON")
	refused(t, "f.json", "", "f.json:1:1: is not valid JSON")
}

func TestBlowUpsAreRefused(t *testing.T) {
	laughs, merges := "k0: &k0 [ha]\n", "k0: &k0 {a: 1}\n"
	for i := 1; i < 30; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*k%d,", i-1), 9)
		laughs += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i, aliases)
		merges += fmt.Sprintf("k%d: &k%[1]d {<<: [%s]}\n", i, aliases)
	}
	refused(t, "f", laughs, "f:1:1: is larger than 4 MiB as JSON, with any aliases expanded")
	refused(t, "f", merges, "takes the file past 16 MiB")
	refused(t, "f", "- &big {a: "+strings.Repeat("x", 1<<20)+"}\n"+strings.Repeat("- *big\n", 10_000), "takes the file past 16 MiB")
	refused(t, "f", "a: &a [*a]", "nests more than 64")
	refused(t, "f", "a: &a {<<: *a}", "nests more than 64")
	refused(t, "f", "a: "+strings.Repeat("[", 500_000), "f:1:", "depth")
}

// readsBack checks that Format and Parse keep a value, its key order and its digits.
func readsBack(t *testing.T, value json.RawMessage) {
	t.Helper()
	wrapped := map[string]json.RawMessage{"value": value}
	text, err := file.Format(wrapped)
	if err != nil {
		t.Fatalf("%s: %v", value, err)
	}
	want, _ := json.Marshal(wrapped)
	documents := parse(t, "f.yaml", string(text)+"---\n"+string(text))
	for _, d := range documents {
		if got, _ := json.Marshal(d.JSON); !bytes.Equal(got, want) || len(documents) != 2 {
			t.Fatalf("%s\nwas written as\n%s\nand read as\n%s", want, text, got)
		}
	}
}

func textAsKeyAndValue(text string) json.RawMessage {
	data, _ := json.Marshal(map[string]any{strings.ToValidUTF8(text, "?"): []any{strings.ToValidUTF8(text, "?"), map[string]any{}, []any{}}})
	return data
}

func TestAwkwardTextReadsBackTheSame(t *testing.T) {
	pieces := append(strings.Fields(`- --- ... ? : # & * ! | > ' " % @ { } [ ] , \ ~ << ${x} null true on 0 1.10 007 0x1F .5 e3 .inf é 😀 a`),
		" ", " ", "\n", "\n", "\r", "\t", "\u0085", "\u00a0", "\u2028", "\ufeff", "\x00", "\x7f", strings.Repeat("long ", 300))
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		readsBack(t, textAsKeyAndValue(text.String()))
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("two\n lines\n\n")
	f.Fuzz(func(t *testing.T, text string) { readsBack(t, textAsKeyAndValue(text)) })
}

func FuzzParse(f *testing.F) {
	f.Add(sample, "numbers[1]")
	f.Add(` [{"a": {"b.c": [1, "\u00e9"]}}]`, "a.b.c[1]")
	f.Fuzz(func(t *testing.T, text, path string) {
		documents, problems := file.Parse("f", []byte(text))
		for _, p := range problems {
			if p.Line < 1 || p.Column < 1 {
				t.Errorf("%v has no place", p)
			}
		}
		for _, d := range documents {
			if !json.Valid(d.JSON) || d.Place(path).Line < 1 {
				t.Fatalf("got %s, with %q at %v", d.JSON, path, d.Place(path))
			}
			if bytes.Count(d.JSON, []byte("["))+bytes.Count(d.JSON, []byte("{")) < flows.MaxDepth {
				readsBack(t, d.JSON)
			}
		}
	})
}
