# `goreleaser release --snapshot --clean` builds all of this into dist/.
version: 2
project_name: rddbatch

before:
  hooks:
    - scripts/manuals build

builds:
  - main: ./cmd/rddbatch
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true] # which stamps the version
    ldflags: [-s -w]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - examples/jobs/*.yaml
      - examples/schedule
      - {src: build/man, dst: man}
      - {src: build/completions, dst: completions}

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The rddbatch authors
    homepage: https://github.com/rddbatch/rddbatch
    section: utils
    recommends: [ca-certificates]
    description: |-
      batch processing over HDFS, S3 and local files
      Runs YAML job files and Hadoop Streaming scripts on one machine or on YARN,
      with no JVM, and publishes their output whole or not at all.
    contents:
      - {src: build/man/*, dst: /usr/share/man/man1/}
      - {src: build/completions/rddbatch.bash, dst: /usr/share/bash-completion/completions/rddbatch}
      - {src: build/completions/rddbatch.zsh, dst: /usr/share/zsh/vendor-completions/_rddbatch}
      - {src: build/completions/rddbatch.fish, dst: /usr/share/fish/vendor_completions.d/rddbatch.fish}
      - {src: README.md, dst: /usr/share/doc/rddbatch/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/rddbatch/CHANGELOG.md}
      - {src: docs/*, dst: /usr/share/doc/rddbatch/docs/}
      - {src: examples/jobs/*.yaml, dst: /usr/share/doc/rddbatch/examples/jobs/}
      - {src: examples/schedule/*, dst: /usr/share/doc/rddbatch/examples/schedule/}

# CHANGELOG.md takes its place.
changelog:
  disable: true
