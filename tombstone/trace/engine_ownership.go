package trace

import (
	"cmp"
	"slices"
	"strings"
)

// own reports whether a source file is the program's, as far as its path
// shows. Formats add what they know of their runtime's files.
func (o *output) own(file string) bool {
	file = slashed(file)
	if file == "" || file[0] == '<' {
		return false
	}
	file = o.local(file)
	if o.isInstalledProject(file) {
		return true
	}
	if hasAnyPrefix(file, "/usr/lib", "/usr/local/lib", "/usr/include/", "/usr/local/include/", "/usr/share/",
		"/usr/local/share/", "/usr/bin/", "/lib/", "/lib64/", "/nix/store/", "/opt/homebrew/", "/Library/", "/System/") {
		return false
	}
	return !pathHolds(file, "/node_modules/", "/site-packages/", "/dist-packages/", "/vendor/", "/third_party/")
}

// frame returns a frame whose ownership follows from its path alone. A path
// that holds one of foreign is the runtime's or a library's.
func (o *output) frame(function, file string, line int, foreign ...string) Frame {
	return Frame{Function: function, File: file, Line: line, Own: o.own(file) && !pathHolds(o.local(file), foreign...)}
}

// pathHolds reports whether a path, taken to begin with a slash, holds one of the parts.
func pathHolds(file string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool {
		return strings.Contains(file, part) || part[0] == '/' && strings.HasPrefix(file, part[1:])
	})
}

// local returns a file's path from the working folder or the project, if it is
// inside one. Where those are says nothing about whose the file is: a library
// is worked on in its own folder, wherever that was unpacked.
func (o *output) local(file string) string {
	for _, dir := range []string{o.failure.Cwd, o.failure.Project} {
		if rest, ok := underDir(file, dir); ok {
			return rest
		}
	}
	return slashed(file)
}

// isInstalledProject recognises the copy of a Python project that tox or nox
// installs to test it, which has the name of the project's folder.
func (o *output) isInstalledProject(local string) bool {
	if !hasAnyPrefix(local, ".tox/", ".nox/") {
		return false
	}
	_, installed, ok := strings.Cut(local, "/site-packages/")
	folder := strings.ToLower(baseName(cmp.Or(o.failure.Project, o.failure.Cwd)))
	name := strings.ReplaceAll(strings.TrimRight(folder, "0123456789.-"), "-", "_")
	return ok && upTo(installed, "/", ".py") == name
}

// claimTestedPackage marks the frames in a failed test's own package as the
// program's. The JVM and .NET rule out well-known libraries by name, which is
// wrong in such a library's own repository.
func claimTestedPackage(r *report) {
	if !isOneOf(r.runtime, "java", "kotlin", "scala", "groovy", "dotnet") || r.test == "" {
		return
	}
	at := slices.IndexFunc(r.frames, func(f Frame) bool {
		class, method, _ := cutLast(f.Function, ".")
		_, simpleName, _ := cutLast(class, ".")
		return IsTestFile(f.File) && strings.Contains(r.test, simpleName) && strings.Contains(r.test, method)
	})
	if at >= 0 && !r.frames[at].Own {
		claimPackage(r.frames, r.frames[at].Function)
	}
}

// claimPackage marks the frames in a test method's package as the program's.
func claimPackage(frames []Frame, test string) {
	const depth = 4 // as in org.apache.commons.text
	names := strings.Split(test, ".")
	names = slices.DeleteFunc(names[:max(len(names)-2, 0)], func(name string) bool { return isOneOf(name, "Tests", "Test") })
	if len(names) < 2 {
		return
	}
	prefix := strings.Join(names[:min(len(names), depth)], ".") + "."
	for i, f := range frames {
		frames[i].Own = f.Own || f.File != "" && strings.HasPrefix(f.Function, prefix)
	}
}

// underDir returns path relative to dir, if it is inside it. The root contains too much to count.
func underDir(path, dir string) (string, bool) {
	dir = strings.TrimRight(slashed(dir), "/")
	if dir == "" {
		return path, false
	}
	path = slashed(path)
	if rest, ok := strings.CutPrefix(path, dir); ok && strings.HasPrefix(rest, "/") {
		return rest[1:], true
	}
	return path, false
}

func hasOwn(frames []Frame) bool {
	return slices.ContainsFunc(frames, func(f Frame) bool { return f.Own })
}
