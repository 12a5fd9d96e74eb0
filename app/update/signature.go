package update

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"aead.dev/minisign"
)

const (
	signatureName = checksumsName + ".minisig"
	maxSignature  = 16 << 10
)

// SignedFor returns a source that takes only releases which are signed for a key. With none, it takes any.
func (s Source) SignedFor(key string) (Source, error) {
	if key == "" {
		return s, nil
	}
	s.key = new(minisign.PublicKey)
	if s.key.UnmarshalText([]byte(strings.TrimSpace(key))) != nil {
		return s, errors.New("the release key must be a minisign public key, which is one line that begins with RW")
	}
	return s, nil
}

// verify vouches for the list, whose checksums vouch for the archives.
func (s Source) verify(ctx context.Context, list []byte) error {
	if s.key == nil {
		return nil
	}
	signature, err := s.fetch(ctx, signatureName, maxSignature)
	if err == nil && !minisign.Verify(*s.key, list, signature) {
		return fmt.Errorf("%s is not signed for the release key, so nothing is installed; try again, or tell whoever runs %s", checksumsName, s)
	}
	return err
}
