package trace

import "strings"

// program names what a command line runs, for failures whose output does not
// tell them apart: the executable and, where that only runs other things, the
// script or task. Options and data arguments are left out.
func program(argv []string, cwd string) string {
	argv = withoutWrappers(argv)
	if len(argv) == 0 {
		return ""
	}
	name := strings.TrimSuffix(fileIdentity(argv[0], cwd), ".exe")
	family := strings.TrimRight(baseName(argv[0]), "0123456789.")
	const (
		interpreters = " sh bash dash zsh ksh ash fish python pypy node nodejs tsx ts-node ruby perl php lua luajit java elixir Rscript pwsh awk "
		launchers    = " npm npx pnpm yarn bun bunx deno make gmake just task go cargo dotnet mvn mvnw gradle gradlew mix rake bundle" +
			" uv uvx poetry pipenv tox docker podman kubectl git pytest composer "
	)
	words := []string{name}
	wanted, subcommandOnly := 1, false
	switch {
	case inList(family, interpreters):
		words[0] = family
	case inList(family, launchers):
		wanted = 4
	default:
		subcommandOnly = true
	}
	for i := 1; i < len(argv) && wanted > 0; i++ {
		arg := argv[i]
		switch {
		case arg == "--" && len(words) > 1:
			wanted = 0
		case takesValue(family, arg):
			i++
		case strings.HasPrefix(arg, "-") || isAssignment(arg) || isNumber(arg):
		case subcommandOnly && (i > 1 || !consistsOf(arg, "abcdefghijklmnopqrstuvwxyz-")):
			wanted = 0
		default:
			words = append(words, argumentIdentity(arg, cwd))
			wanted--
		}
	}
	return strings.Join(words, " ")
}

// argumentIdentity normalises a script's path, a task's name or inline code.
func argumentIdentity(arg, cwd string) string {
	const maxShown = 120
	if !strings.ContainsAny(arg, " \n(;") {
		return fileIdentity(arg, cwd)
	}
	code := normalize(strings.ReplaceAll(arg, "\n", " "), cwd, true)
	if len(code) > maxShown {
		return clip(code, maxShown) + "… " + digest(code)
	}
	return code
}

// withoutWrappers skips programs that only change how another one runs.
func withoutWrappers(argv []string) []string {
	for len(argv) > 1 && inList(baseName(argv[0]), " env sudo nice nohup time timeout stdbuf setsid ionice tini dumb-init xvfb-run fatal-guard ") {
		wrapper := baseName(argv[0])
		argv = argv[1:]
		for len(argv) > 1 && (argv[0] == "" || argv[0][0] == '-' || isDigit(argv[0][0]) || isAssignment(argv[0])) {
			if takesValue(wrapper, argv[0]) {
				argv = argv[1:]
			}
			argv = argv[1:]
		}
	}
	return argv
}

func isAssignment(arg string) bool {
	name, _, ok := strings.Cut(arg, "=")
	return ok && isTypeName(name) && !strings.ContainsAny(arg, " ;")
}

// takesValue reports whether an option's value is the next argument, and no part of what is run.
func takesValue(family, option string) bool {
	switch family {
	case "python", "pypy":
		return isOneOf(option, "-W", "-X")
	case "node", "nodejs", "ruby", "perl":
		return isOneOf(option, "-r", "-I", "--require", "--import", "--loader")
	case "java":
		return isOneOf(option, "-cp", "-classpath", "--class-path", "-p", "--module-path", "--add-opens", "--add-modules")
	case "sh", "bash", "dash", "zsh":
		return hasAnyPrefix(option, "-", "+") && !strings.HasPrefix(option, "--") && strings.HasSuffix(option, "o")
	case "make", "gmake":
		return isOneOf(option, "-C", "-f")
	case "php":
		return option == "-d"
	case "docker", "podman":
		return isOneOf(option, "-e", "-v", "-p", "-w", "-u", "--name", "--env", "--volume", "--user", "--network")
	case "sudo", "env", "timeout":
		return isOneOf(option, "-u", "-g", "-C", "-s", "-k")
	case "fatal-guard":
		return isOneOf(option, "--tombstone-out", "--handler", "--pty", "--drafts-dir", "--redact", "--redact-env")
	}
	return false
}
