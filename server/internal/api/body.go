package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"
)

// maxBodyValues bounds the items and fields of a body. Decoded, and each with a
// problem of its own, they take a hundred times their text.
const maxBodyValues = 1_000_000

var errCrowded = fmt.Errorf("the body has more than %d items and fields, the limit", maxBodyValues)

var jsonFormat = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: func(body []byte, into any) error {
	if len(body) > 2*maxBodyValues && countValues(body) > maxBodyValues {
		return errCrowded
	}
	return json.Unmarshal(body, into)
}}

// countValues counts the items of lists and the fields of objects, as far as the body is JSON.
func countValues(body []byte) (count int) {
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); count <= maxBodyValues; {
		within, read := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			break
		} else if within == '[' && token.Kind() != ']' || within == '{' && read%2 == 1 {
			count++
		}
	}
	return count
}

// bodyProblem words huma's refusals of a body that it did not read.
func bodyProblem(ctx huma.Context, status int) string {
	if status == http.StatusRequestTimeout {
		return "the body did not arrive within 1 minute, the limit"
	}
	if limit := ctx.Operation().MaxBodyBytes; limit < 1<<20 {
		return fmt.Sprintf("the body is larger than %d KiB, the limit", limit>>10)
	}
	return fmt.Sprintf("the body is larger than %d MiB, the limit", ctx.Operation().MaxBodyBytes>>20)
}
