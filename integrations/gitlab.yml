# Add to .gitlab-ci.yml. The project requires asis/asis through Composer.
# For sealed tests, add a masked variable ASIS_KEY with the environment scope "asis", holding one line of `asis key export`.
asis-check:
  stage: test
  image: php:8.3-cli-bookworm # It has cc and PHP's headers. Add the extensions that the project uses.
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  environment: # So that ASIS_KEY reaches no other job.
    name: asis
    action: access
  parallel: 2
  before_script:
    - apt-get update && apt-get install -y git unzip
    # The image bars Debian's PHP packages, and so its Composer.
    - curl -fsSL https://getcomposer.org/download/latest-stable/composer.phar -o /usr/local/bin/composer && chmod +x /usr/local/bin/composer
  script:
    - env -u ASIS_KEY composer install --no-interaction
    - vendor/bin/asis check --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --junit asis.xml
  artifacts:
    when: always
    reports:
      junit: asis.xml
