// Command archive packs a folder so that the same files always give the same
// bytes, and sums files. The tar, zip and sum programs of Linux and macOS do
// not agree on the options for that.
//
//	archive pack FOLDER OUT.tar.gz|OUT.zip   (times come from SOURCE_DATE_EPOCH)
//	archive sum FILE...
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("archive: ")
	err := errors.New("usage: archive pack FOLDER OUT | archive sum FILE")
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "pack":
		err = pack(args[1], args[2])
	case len(args) > 1 && args[0] == "sum":
		err = sum(args[1:])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func sum(paths []string) error {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fmt.Printf("%x  %s\n", sha256.Sum256(data), filepath.Base(path))
	}
	return nil
}

func pack(folder, out string) error {
	seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64)
	if err != nil {
		return fmt.Errorf("cannot read SOURCE_DATE_EPOCH: %w", err)
	}
	when := time.Unix(seconds, 0).UTC()
	var packed bytes.Buffer
	if strings.HasSuffix(out, ".zip") {
		archive := zip.NewWriter(&packed)
		err = errors.Join(addFiles(folder, func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: when}
			header.SetMode(mode)
			return archive.CreateHeader(header)
		}), archive.Close())
	} else {
		compressed := gzip.NewWriter(&packed)
		archive := tar.NewWriter(compressed)
		err = errors.Join(addFiles(folder, func(name string, mode fs.FileMode, size int) (io.Writer, error) {
			return archive, archive.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(size), ModTime: when})
		}), archive.Close(), compressed.Close())
	}
	if err != nil {
		return err
	}
	return os.WriteFile(out, packed.Bytes(), 0o644)
}

// addFiles names each file from the folder's own name down, with a mode that owes nothing to the umask.
func addFiles(folder string, begin func(name string, mode fs.FileMode, size int) (io.Writer, error)) error {
	parent := os.DirFS(filepath.Dir(folder))
	return fs.WalkDir(parent, filepath.Base(folder), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := fs.ReadFile(parent, name)
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		file, err := begin(name, mode, len(data))
		if err == nil {
			_, err = file.Write(data)
		}
		return err
	})
}
