# Add to .gitlab-ci.yml, and set the variable ASIS_GIT to the repository of asis.
# For sealed tests, add a masked variable ASIS_KEY with the environment scope "asis", holding one line of `asis key export`.
asis-build:
  stage: build
  image: rust:1-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  cache:
    key: asis-1 # Raise the number to upgrade.
    paths: [.asis/bin]
  script:
    - test -x .asis/bin/asis || cargo install --locked --root .asis --git "$ASIS_GIT" asis
  artifacts:
    paths: [.asis/bin]
    expire_in: 1 day

asis-check:
  stage: test
  image: php:8.3-cli-bookworm # It has cc and PHP's headers. Add the extensions that the project uses.
  needs: [asis-build]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  environment: # So that ASIS_KEY reaches no other job.
    name: asis
    action: access
  parallel: 2
  before_script:
    - apt-get update && apt-get install -y git
    # Install the project's dependencies here.
  script:
    - .asis/bin/asis check --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --junit asis.xml
  artifacts:
    when: always
    reports:
      junit: asis.xml
