package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// KeyFile is the name of the secret key's file inside the data folder.
const KeyFile = "secret.key"

const (
	keySize      = 32
	sealedPrefix = "v1:" // AES-256-GCM with a random nonce, in base64
)

// Box encrypts and signs with keys derived from the server's secret key.
type Box struct {
	key  []byte
	aead cipher.AEAD
}

// NewBox returns the Box of a key written as 64 hex digits.
func NewBox(hexKey string) (*Box, error) {
	key, err := hex.DecodeString(strings.TrimSpace(hexKey))
	if err != nil || len(key) != keySize {
		return nil, errors.New("the secret key must be 64 hex digits; make one with: openssl rand -hex 32")
	}
	block, err := aes.NewCipher(mac(key, []byte("seal")))
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{key: key, aead: aead}, err
}

// LoadBox returns the Box of the key file in dir, which it makes on first use.
func LoadBox(dir string) (*Box, error) {
	path := filepath.Join(dir, KeyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		if err = SaveKey(dir, newKey()); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the secret key: %w", err)
	}
	box, err := NewBox(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return box, nil
}

// CheckFolder fails if the key file in dir holds another key. A key file is therefore
// always its server's, which a backup relies on.
func (b *Box) CheckFolder(dir string) error {
	path := filepath.Join(dir, KeyFile)
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	stored, err := LoadBox(dir)
	if err == nil && stored.Fingerprint() != b.Fingerprint() {
		return fmt.Errorf("STEPWELL_SECRET_KEY is not the key in %s; set it to that one, or move the file away if no stored secret needs it", path)
	}
	return err
}

func newKey() string {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	return hex.EncodeToString(key)
}

// SaveKey writes the key file in dir. The file gets its name only once it is whole
// and on disk, so a crash never leaves half a key.
func SaveKey(dir, hexKey string) error {
	f, err := os.CreateTemp(dir, KeyFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = fmt.Fprintln(f, hexKey)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(dir, KeyFile))
}

// Seal encrypts plain for storage. The label says whose secret it is
// ("model:default"), so a value copied to another row does not open.
func (b *Box) Seal(plain, label string) string {
	return sealedPrefix + base64.StdEncoding.EncodeToString(b.aead.Seal(nil, nil, []byte(plain), []byte(label)))
}

// Open decrypts what Seal made under the same label.
func (b *Box) Open(sealed, label string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(sealed, sealedPrefix))
	if err == nil {
		data, err = b.aead.Open(nil, nil, data, []byte(label))
	}
	if err != nil {
		return "", fault.New(fault.Unavailable,
			"the stored secret of %s does not open with this server's key; restore the original %s or STEPWELL_SECRET_KEY, or set the secret again", label, KeyFile)
	}
	return string(data), nil
}

// Sign returns the HMAC-SHA-256 of data under a key used only for purpose.
func (b *Box) Sign(purpose string, data []byte) []byte {
	return mac(mac(b.key, []byte("sign:"+purpose)), data)
}

func mac(key, data []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(data)
	return h.Sum(nil)
}

// Fingerprint tells one secret key from another, and gives away nothing of it.
func (b *Box) Fingerprint() string { return hex.EncodeToString(b.Sign("fingerprint", nil)) }
