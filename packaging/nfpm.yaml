# The .deb. `make dist` runs nfpm in the folder that it has laid out for one architecture.
name: fatal-guard
arch: ${DEB_ARCH}
version: ${DEB_VERSION}
version_schema: none
section: devel
priority: optional
maintainer: The fatal-guard project
description: |-
  run a command, and write a tombstone when it fails
  fatal-guard runs any command and records a crash as JSON, with secrets removed.
  tombstone2draft turns those records into draft lessons.
umask: 0o022
contents:
  - {src: bin/*, dst: /usr/bin/}
  - {src: share/man/man1/*, dst: /usr/share/man/man1/}
  - {src: share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/}
  - {src: share/zsh/vendor-completions/*, dst: /usr/share/zsh/vendor-completions/}
  - {src: share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: share/doc/fatal-guard, dst: /usr/share/doc/fatal-guard}
