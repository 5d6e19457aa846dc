package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"regexp"
	"strings"
)

const maxFileBytes = 256 << 20

var (
	// Programs, their manuals, and their messages in the languages of most developers.
	wantedFiles = regexp.MustCompile(`/man/man\d/|/s?bin/|/libexec/|/lib/gcc/|\.so(\.\d+)*$|\.(py|rb|pm|js|mjs|cjs|ts|php|lua|tcl|erl|cmake|go|rs|R|sh|jar|jmod)$|` +
		`/locale/(de|es|fr|it|pt_BR|ru|uk|zh_CN|zh_TW|ja|ko)/.*\.mo$`)
	// These hold made-up passwords, or lists of all the words, names or places that there are.
	unwantedFiles = regexp.MustCompile(`(?i)/(tests?|__tests__|testdata|specs?|fixtures?|examples?|doc)/|_test\.go$|\.min\.js$|` +
		`unicode|emoji|unicore|/iso_|keymap|faker|zxcvbn|wordlist|names-?generator|timezone|suffix|cldr|charset|\.pb\.go$`)
)

// eachFile calls use for the regular files of a Debian package whose names are wanted.
func eachFile(archive string, isWanted func(name string) bool, use func(name string, content []byte)) error {
	unpack := exec.Command("dpkg-deb", "--fsys-tarfile", archive)
	stream, err := unpack.StdoutPipe()
	if err != nil {
		return err
	}
	if err := unpack.Start(); err != nil {
		return err
	}
	files := tar.NewReader(stream)
	for err == nil {
		var header *tar.Header
		header, err = files.Next()
		if err == nil && header.Typeflag == tar.TypeReg && header.Size <= maxFileBytes && isWanted(header.Name) {
			content := make([]byte, header.Size)
			_, err = io.ReadFull(files, content)
			use(header.Name, content)
		}
	}
	_, _ = io.Copy(io.Discard, stream) // the padding, which dpkg-deb must be able to write
	if failure := unpack.Wait(); failure != nil || !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", archive, errors.Join(failure, err))
	}
	return nil
}

func isProgramText(name string) bool {
	return wantedFiles.MatchString(name) && !unwantedFiles.MatchString(name)
}

// textOf returns a file's text, which for a compiled program is its constants.
// What cannot be read has no words.
func textOf(name string, content []byte) string {
	switch path.Ext(name) {
	case ".gz":
		manual, err := gzip.NewReader(bytes.NewReader(content))
		if err != nil {
			return ""
		}
		text, _ := io.ReadAll(manual)
		return strings.NewReplacer(`\fB`, "", `\fI`, "", `\fR`, "", `\fP`, "", `\-`, "-", `\&`, "").Replace(string(text))
	case ".jar", ".jmod":
		return textOfClasses(content)
	}
	program, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return string(content)
	}
	constants := program.Section(".rodata")
	if constants == nil {
		return ""
	}
	data, _ := constants.Data()
	return stringsIn(data)
}

func textOfClasses(content []byte) string {
	files, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return ""
	}
	var text strings.Builder
	for _, file := range files.File {
		if !strings.HasSuffix(file.Name, ".class") && !strings.HasSuffix(file.Name, ".properties") {
			continue
		}
		if class, err := file.Open(); err == nil {
			data, _ := io.ReadAll(class)
			text.WriteString(stringsIn(data))
		}
	}
	return text.String()
}

// stringsIn returns the runs of printable ASCII in data that are too long to be there by chance.
func stringsIn(data []byte) string {
	const shortest = 7
	var text strings.Builder
	for run := range bytes.FieldsFuncSeq(data, func(r rune) bool { return r < ' ' || r > '~' }) {
		if len(run) >= shortest {
			text.Write(run)
			text.WriteByte('\n')
		}
	}
	return text.String()
}
