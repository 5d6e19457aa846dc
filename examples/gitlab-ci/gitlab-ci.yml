# Copy to .gitlab-ci.yml.
# This builds fatal-guard from a copy of its source in tools/fatal-guard, such
# as a git submodule. An image that has the binary needs only the second job.
build-fatal-guard:
  stage: build
  image: golang:1.26
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  script:
    - make -C tools/fatal-guard build
  artifacts:
    paths:
      - tools/fatal-guard/bin/fatal-guard
    expire_in: 1 day

test:
  stage: test
  image: node:22
  script:
    - export PATH="$CI_PROJECT_DIR/tools/fatal-guard/bin:$PATH"
    - npm ci
    - fatal-guard --timeout 20m --stall 5m --tombstone-out crash/tombstone.json --to-draft --drafts-dir crash -- npm test
  artifacts:
    when: on_failure
    paths:
      - crash/tombstone.json
      - crash/*.md
