package strict

import (
	"path"
	"strings"

	"github.com/fatal-guard/fatal-guard/internal/base/strs"
)

const (
	programExtensions = " c h cc cpp cxx hh hpp m mm cs fs vb go rs zig swift java kt kts scala groovy gradle clj cljs dart" +
		" js mjs cjs jsx ts mts cts tsx vue svelte py pyi pyx rb rake erb php pl pm t lua r jl ex exs erl hrl hs ml mli lisp el scm rkt" +
		" nim cr d f90 s asm proto graphql awk vim phpt "
	// In these a bare word is as often a value as a name.
	scriptExtensions   = " sh bash zsh fish bats ps1 psm1 bat cmd mk cmake ninja bzl tcl sql tf nix html j2 jinja css scss "
	settingsExtensions = " json yaml yml toml ini cfg conf properties xml "
	otherExtensions    = " csproj sln txt csv tsv md markdown rst log lock db sqlite so dll exe o a jar class gz zip tar whl pem crt key png jpg svg pdf env com org net io "

	scriptNames   = " makefile gnumakefile dockerfile containerfile justfile cmakelists.txt build jenkinsfile "
	manifestNames = " package.json composer.json pyproject.toml setup.cfg pipfile cargo.toml go.mod gemfile pubspec.yaml description "
)

// DialectOf says by a file's name how it is written. Any other file is data.
func DialectOf(file string) (d Dialect, ok bool) {
	name := strings.ToLower(file[strings.LastIndexAny(file, `/\`)+1:])
	switch extension := strings.TrimPrefix(path.Ext(name), "."); {
	case strs.InList(manifestNames, name), strings.HasPrefix(name, "requirements") && extension == "txt":
		return Manifest, true
	case strs.InList(programExtensions, extension), name == "rakefile":
		return Program, true
	case strs.InList(scriptExtensions, extension), strs.InList(scriptNames, name):
		return Script, true
	case strs.InList(settingsExtensions, extension):
		return Settings, true
	}
	return 0, false
}

func isExtension(word string) bool {
	return strs.InList(programExtensions+scriptExtensions+settingsExtensions+otherExtensions, strings.ToLower(word))
}

// isFileName recognises the name of a file or of a public host.
func isFileName(term string) bool {
	dot := strings.LastIndexByte(term, '.')
	return dot > 0 && isExtension(term[dot+1:]) && !strings.ContainsAny(term, symbols)
}

// stemOf returns a file's name less its extension, and any other term whole.
func stemOf(term string) string {
	if isFileName(term) {
		return term[:strings.LastIndexByte(term, '.')]
	}
	return term
}
