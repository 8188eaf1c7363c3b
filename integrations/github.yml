# Copy to .github/workflows/asis.yml, and set the variable ASIS_GIT to the repository of asis.
# For sealed tests, also set a secret: asis key export | gh secret set ASIS_KEY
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

      - id: asis
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/asis
          key: asis-${{ runner.os }}-1 # Raise the number to upgrade.

      - name: Install asis
        if: steps.asis.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$ASIS_GIT" asis
        env:
          ASIS_GIT: ${{ vars.ASIS_GIT }}

      - run: composer install --no-interaction

      # With no cache in .asis/, this replays everything, and names the changed lines that nothing covers.
      - name: Check
        run: asis check --changed "origin/$GITHUB_BASE_REF" --format github --markdown "$GITHUB_STEP_SUMMARY"
        env:
          ASIS_KEY: ${{ secrets.ASIS_KEY }}
