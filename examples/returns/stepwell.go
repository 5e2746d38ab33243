package main

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
)

// user stands for whoever the app's own session says is signed in.
const user = "clerk"

// stepwell is the app's way to its Stepwell server. The token never reaches a page.
type stepwell struct {
	URL   string
	token string
}

// servePageToken answers the script tag's data-token-url with {"token": "..."}.
func (s stepwell) servePageToken(w http.ResponseWriter, r *http.Request) {
	response, err := s.requestPageToken(r)
	if err != nil {
		log.Print(err)
		http.Error(w, "the Stepwell server cannot be reached", http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body) // the page may have gone
}

func (s stepwell) requestPageToken(r *http.Request) (*http.Response, error) {
	body, err := json.Marshal(map[string]string{"user": user})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, s.URL+"/api/apps/returns/page-tokens", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	request.Header.Set("Content-Type", "application/json")
	return http.DefaultClient.Do(request)
}
