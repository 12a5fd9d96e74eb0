package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"golang.org/x/mod/semver"
)

// These names are those of .goreleaser.yaml.
const (
	checksumsName = "checksums.txt"
	binaryName    = "ggboss"
	archivePrefix = "ggboss_"
	archiveSuffix = "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
)

const (
	maxChecksums = 1 << 20
	maxArchive   = 128 << 20
	maxBinary    = 256 << 20
)

// release is an archive for this platform.
type release struct{ version, name, sum string }

// latest reads the version from the archives' names, so that a version and its
// checksum come in one file and cannot disagree while a release is being uploaded.
func (s Source) latest(ctx context.Context) (release, error) {
	list, err := s.fetch(ctx, checksumsName, maxChecksums)
	if err == nil {
		err = s.verify(ctx, list)
	}
	if err != nil {
		return release{}, err
	}
	var newest release
	for line := range strings.Lines(string(list)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		name = strings.TrimLeft(name, " *") // sha256sum marks a binary file with *
		number := strings.TrimSuffix(strings.TrimPrefix(name, archivePrefix), archiveSuffix)
		// semver ranks whatever is not a version with the empty one.
		if name == archivePrefix+number+archiveSuffix && semver.Compare("v"+number, newest.version) > 0 {
			newest = release{"v" + number, name, sum}
		}
	}
	if newest.version == "" {
		return newest, fmt.Errorf("%s lists no %sVERSION%s; check the release source", s.folder.JoinPath(checksumsName), archivePrefix, archiveSuffix)
	}
	return newest, nil
}

// download writes a release's binary. Nothing is unpacked before the checksum holds.
func (s Source) download(ctx context.Context, r release, to io.Writer) error {
	archive, err := s.fetch(ctx, r.name, maxArchive)
	if err != nil {
		return err
	}
	if sum := sha256.Sum256(archive); !strings.EqualFold(hex.EncodeToString(sum[:]), r.sum) {
		return fmt.Errorf("%s does not match its checksum, so it is corrupt or incomplete; try again, or tell whoever runs %s", r.name, s)
	}
	if err := unpack(archive, to); err != nil {
		return fmt.Errorf("unpack %s: %w", r.name, err)
	}
	return nil
}

func unpack(archive []byte, to io.Writer) error {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for files := tar.NewReader(plain); ; {
		switch file, err := files.Next(); {
		case errors.Is(err, io.EOF):
			return errors.New("it holds no file named " + binaryName)
		case err != nil:
			return err
		case file.Size > maxBinary:
			return fmt.Errorf("its %s is over the limit of %d MiB", file.Name, maxBinary>>20)
		case file.Name == binaryName && file.Typeflag == tar.TypeReg:
			_, err := io.Copy(to, files)
			return err
		}
	}
}
