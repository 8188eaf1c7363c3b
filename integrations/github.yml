# Copy to .github/workflows/asis.yml. The project requires asis/asis through Composer.
# For sealed tests, also set a secret: vendor/bin/asis key export | gh secret set ASIS_KEY
name: Current behaviour

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The diff starts where the branch left its base.

      - name: Install PHP and its headers
        run: sudo apt-get update && sudo apt-get install -y php-cli php-dev

      - run: composer install --no-interaction

      # With no cache in .asis/, this replays everything, and names the changed lines that nothing covers.
      - name: Check
        run: vendor/bin/asis check --changed "origin/$GITHUB_BASE_REF" --format github --markdown "$GITHUB_STEP_SUMMARY"
        env:
          ASIS_KEY: ${{ secrets.ASIS_KEY }}
