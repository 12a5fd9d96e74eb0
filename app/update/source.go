package update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"aead.dev/minisign"
)

const maxRedirects = 10

// Source is a folder on the web that holds checksums.txt and the archives that it lists.
type Source struct {
	folder *url.URL
	// silence is how long a download may stand still.
	silence time.Duration
	key     *minisign.PublicKey
}

// ParseSource takes only a URL whose answers cannot be changed on their way here,
// since the checksums come by the same way as the archives.
func ParseSource(text string) (Source, error) {
	folder, err := url.Parse(text)
	switch {
	case err != nil || folder.Hostname() == "":
		return Source{}, errors.New("the release source must be a folder's URL, such as https://HOST/ggboss")
	case folder.User != nil || folder.RawQuery != "":
		return Source{}, errors.New("the release source is shown and stored in plain text; take the login or query out of its URL")
	case folder.Scheme != "https" && !plainLoopback(folder):
		return Source{}, fmt.Errorf("the release source %s must use https; http is only for localhost", folder)
	}
	return Source{folder: folder, silence: 30 * time.Second}, nil
}

func (s Source) String() string { return s.folder.String() }

func plainLoopback(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname()) // a name gives the zero address
	return u.Scheme == "http" && (u.Hostname() == "localhost" || address.IsLoopback())
}

func (s Source) checkRedirect(next *http.Request, before []*http.Request) error {
	if len(before) >= maxRedirects {
		return errors.New("it redirects without end")
	} else if next.URL.Scheme == "https" || plainLoopback(s.folder) && plainLoopback(next.URL) {
		return nil
	}
	return fmt.Errorf("it redirects to %s://%s, which is not https", next.URL.Scheme, next.URL.Host)
}

// fetch returns a whole file of the folder, of at most limit bytes.
func (s Source) fetch(ctx context.Context, name string, limit int64) ([]byte, error) {
	address := s.folder.JoinPath(name).String()
	body, err := s.get(ctx, address, limit)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without a second copy of the address
	}
	if err != nil {
		return nil, fmt.Errorf("fetch %s: %w; try again, or check the release source", address, err)
	}
	return body, nil
}

func (s Source) get(ctx context.Context, address string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(s.silence, func() { cancel(fmt.Errorf("the server sent nothing for %s", s.silence)) })
	defer stalled.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// Some servers label a .tar.gz as gzip-encoded, and Go would unpack it ahead of the checksum.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := (&http.Client{CheckRedirect: s.checkRedirect}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answers %s", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(watched{response.Body, func() { stalled.Reset(s.silence) }}, limit+1))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the download was cut off after %d bytes", len(body))
	case int64(len(body)) > limit:
		return nil, fmt.Errorf("it is over the limit of %d MiB", limit>>20)
	}
	return body, err
}

// watched reports each read.
type watched struct {
	io.Reader
	moved func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.moved()
	return w.Reader.Read(p)
}
