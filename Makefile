PHP_CONFIG ?= php-config
PHP_FOLDERS := $(wildcard replay/*/php tests examples bench)

.PHONY: apps bench bench-against bench-growth demo differential dist dokuwiki installs laravel symfony test test-pest lint lint-rust lint-php lint-python lint-js lint-c sanitize setup-demo setup-test libraries strength wordpress-attach wordpress-lock wordpress-check wordpress-memory

# Two set-ups at once would fight over apt's lock.
.NOTPARALLEL:

demo: setup-demo
	cargo build --locked
	scripts/demo

test: setup-test
	cargo test --workspace --locked

test-pest: setup-test
	ASIS_TEST_PEST=$(abspath $(PEST)) cargo test --locked --test intent --test author -- --ignored real_pest

lint: lint-rust lint-php lint-python lint-js lint-c

lint-rust: setup-demo
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

lint-php: setup-test
	find $(PHP_FOLDERS) -name '*.php' -print0 | xargs -0 -n1 php -n -d display_errors=stderr -l >/dev/null
	phpcs -q $(PHP_FOLDERS)

lint-python: setup-test
	cd bench && mypy --strict --scripts-are-modules --cache-dir=/dev/null ../scripts/notices ../examples/debian-vendor against apps/lib/judge cost differential dokuwiki frameworks strength wordpress wordpress-attach wordpress-lock wordpress-check wordpress-memory

lint-js: setup-test
	tsc --project replay/tools/web

# PHP's headers are system headers here, so that only our own warnings count.
lint-c: setup-demo
	$(CC) -fsyntax-only -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Werror \
		$(patsubst -I%,-isystem %,$(shell $(PHP_CONFIG) --includes)) php-ext-shim/c/*.c php-ext-shim/c/*/*.c

# ASIS=BIN takes a binary that is built already.
sanitize: setup-demo
	$(if $(ASIS),,cargo build --locked)
	scripts/sanitize $(or $(ASIS),$(or $(CARGO_TARGET_DIR),target)/debug/asis)

# The binary carries its C library, and so runs on any Linux, with glibc or musl.
dist:
	scripts/setup dist
	cargo rustc --release --locked --bin asis -- -C target-feature=+crt-static
	rm -rf $(or $(CARGO_TARGET_DIR),target)/dist
	scripts/dist $(or $(CARGO_TARGET_DIR),target)/release/asis $(or $(CARGO_TARGET_DIR),target)/dist

# These two need root.
installs: dist
	scripts/setup installs
	bench/installs $(or $(CARGO_TARGET_DIR),target)/dist

dokuwiki:
	scripts/setup dokuwiki
	cargo build --release --locked
	bench/dokuwiki --asis $(or $(CARGO_TARGET_DIR),target)/release/asis

apps:
	scripts/setup apps
	cargo build --release --locked
	for app in postfixadmin phpmyadmin shaarli tt-rss; do \
		bench/apps/$$app $(or $(CARGO_TARGET_DIR),target)/release/asis "$$(mktemp -d)/$$app" || exit; \
	done

laravel symfony:
	scripts/setup frameworks
	cargo build --release --locked
	bench/frameworks --asis $(or $(CARGO_TARGET_DIR),target)/release/asis --stages manual $@
	bench/frameworks --asis $(or $(CARGO_TARGET_DIR),target)/release/asis $@ $(if $(filter laravel,$@),laravel-cached)

differential: setup-test
	cargo build --release --locked
	bench/differential --asis $(or $(CARGO_TARGET_DIR),target)/release/asis

libraries: setup-test
	scripts/setup libraries
	cargo build --release --locked
	bench/libraries/run $(or $(CARGO_TARGET_DIR),target)/release/asis

strength: setup-test
	scripts/setup libraries
	cargo build --release --locked
	bench/strength $(or $(CARGO_TARGET_DIR),target)/release/asis

# These need root. PHP_FPM=BIN chooses another FPM than the system's.
wordpress-attach wordpress-lock wordpress-memory: setup-test
	bench/wordpress install-deps
	cargo build --release --locked
	bench/$@ --asis $(or $(CARGO_TARGET_DIR),target)/release/asis \
		$(if $(PHP_FPM),--php-fpm $(PHP_FPM))

bench: setup-test
	scripts/setup libraries frameworks xdebug
	bench/wordpress install-deps
	cargo build --release --locked
	bench/cost --asis $(or $(CARGO_TARGET_DIR),target)/release/asis

# OTHER=BIN is another build of asis, such as the last release. This needs root.
bench-against: setup-test
	scripts/setup libraries
	bench/wordpress install-deps
	cargo build --release --locked
	bench/against $(or $(CARGO_TARGET_DIR),target)/release/asis $(OTHER)

bench-growth: setup-test
	scripts/setup libraries
	cargo build --release --locked
	bench/growth $(or $(CARGO_TARGET_DIR),target)/release/asis

# LOCKED=DIR takes a site that `bench/wordpress-lock --keep` has locked. Without it, this needs root.
wordpress-check: setup-test
	$(if $(LOCKED),,bench/wordpress install-deps)
	cargo build --release --locked
	bench/$@ --asis $(or $(CARGO_TARGET_DIR),target)/release/asis $(if $(LOCKED),--locked $(LOCKED))

setup-demo setup-test: setup-%:
	scripts/setup $*
