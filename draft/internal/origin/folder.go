package origin

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fatal-guard/fatal-guard/draft/internal/strict"
	"github.com/fatal-guard/fatal-guard/internal/base/strs"
	"github.com/fatal-guard/fatal-guard/internal/base/userfs"
)

// These bound what a draft waits for in a project of any size. They are counts,
// so that a crash gives the same draft each time. Only a slow disk meets maxTime.
const (
	maxEntries     = 10_000
	maxFolderBytes = 8 << 20 // of source
	maxDataFiles   = 256
	maxDataBytes   = 32 << 10 // of each
	maxTime        = 2 * time.Second
)

const (
	// skippedFolders hold what others wrote or a tool made, and our own records of crashes.
	skippedFolders = " .git .hg .svn .github .cache .tox .venv venv node_modules vendor target dist __pycache__ site-packages" +
		" .pytest_cache .mypy_cache .gradle .next .idea .fatal-guard lessons "
	// Files with these extensions are no program's settings.
	skippedExtensions = " .md .rst .log .out .lock .sum .jsonl .map .snap .pyc .o .class .png .jpg .svg .po "
)

// folder is the files in and below a folder, the nearest to its top first.
type folder struct {
	names   []string // of all files and folders
	sources []string
	others  []string
	isWhole bool

	code func() *strict.Code
	data func() *strict.Data
}

// listFolder follows no link. It goes no deeper in a home, or in the root of the file system.
func listFolder(top string) *folder {
	f := &folder{isWhole: true}
	f.code, f.data = sync.OnceValue(f.readCode), sync.OnceValue(f.readData)
	home, _ := os.UserHomeDir() // without one, no folder is it
	isProject := top != filepath.Clean(home) && top != filepath.Dir(top)
	deadline, room := time.Now().Add(maxTime), int64(maxFolderBytes)
	for queue := []string{top}; len(queue) > 0; queue = queue[1:] {
		if len(f.names) >= maxEntries || time.Now().After(deadline) {
			f.isWhole = false
			break
		}
		for _, entry := range entriesOf(queue[0]) {
			name, path := entry.Name(), filepath.Join(queue[0], entry.Name())
			f.names = append(f.names, name)
			dialect, isKnown := strict.DialectOf(name)
			switch {
			case entry.IsDir() && isProject && !strs.InList(skippedFolders, name):
				queue = append(queue, path)
			case !entry.Type().IsRegular(), strs.InList(skippedExtensions, filepath.Ext(name)), strs.ContainsAny(name, "-lock.", ".min."):
			case !isKnown || dialect == strict.Settings:
				f.others = append(f.others, path)
			case room <= 0:
				f.isWhole = false
			default:
				if info, err := entry.Info(); err == nil && info.Size() <= maxSourceBytes {
					f.sources, room = append(f.sources, path), room-info.Size()
				}
			}
		}
	}
	f.isWhole = f.isWhole && isProject && len(f.others) <= maxDataFiles
	f.others = f.others[:min(len(f.others), maxDataFiles)]
	return f
}

// entriesOf lists a part of a large folder, so that it leaves room for the others.
func entriesOf(dir string) []fs.DirEntry {
	file, err := userfs.OpenToRead(dir)
	if err != nil {
		return nil
	}
	defer file.Close()
	entries, _ := file.ReadDir(maxEntries / 4) // what could be read is still of use
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// eachText calls use with the text of each file, for as long as there is time.
func eachText(paths []string, limit int64, use func(path, text string)) {
	deadline := time.Now().Add(maxTime)
	for _, path := range paths {
		if time.Now().After(deadline) {
			return
		}
		use(path, readText(path, limit))
	}
}

func (f *folder) readCode() *strict.Code {
	defer folders.spend(time.Now())
	code := new(strict.Code)
	for _, name := range f.names {
		code.AddNames(name)
	}
	eachText(f.sources, maxSourceBytes, func(path, text string) {
		dialect, _ := strict.DialectOf(path)
		code.AddSource(text, dialect)
	})
	eachText(f.others, maxDataBytes, func(path, text string) {
		if _, isSettings := strict.DialectOf(path); !addScript(code, text) && isSettings && !isTombstone(text) {
			code.AddSource(text, strict.Settings)
		}
	})
	return code
}

func (f *folder) readData() *strict.Data {
	defer folders.spend(time.Now())
	data := new(strict.Data)
	eachText(f.others, maxDataBytes, func(_, text string) {
		if !strings.HasPrefix(text, "#!") && !isTombstone(text) {
			data.AddFile(text)
		}
	})
	return data
}

// isTombstone recognises a saved crash, which has the crash's words but is not where they came from.
func isTombstone(text string) bool {
	return strings.Contains(text, `"schemaVersion"`) && strings.Contains(text, `"exit_code"`)
}
