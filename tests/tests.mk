# The tests and what they need. Included by the Makefile.

.PHONY: test test-programs

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
WORKLOADS := $(patsubst tests/workloads/%.c,build/workloads/%,$(wildcard tests/workloads/*.c))

$(UNIT_TESTS): EXTRA_LIBRARIES := -lcmocka
$(BUILD)/tests/tools/unwind-oracle: EXTRA_LIBRARIES := -lunwind-generic -lunwind

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(BUILD)/core.a
	@echo "  LINK  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES) $(EXTRA_LIBRARIES)

$(BUILD)/core.a: $(call objects,$(CORE) $(GENERATED))
	@rm -f $@
	@$(AR) qcsT $@ $^

# Workloads are always built the way that distributions build programs: no frame pointers.
WORKLOAD_FLAGS := -O2 -g -fomit-frame-pointer -pthread -D_GNU_SOURCE

build/workloads/%: tests/workloads/%.c tests/workloads/work.h | build/workloads
	@echo "  CC    $<"
	@gcc $(WORKLOAD_FLAGS) -fno-ipa-cp -o $@ $<

build/workloads: | $(AFTER_SETUP)
	@mkdir -p $@

test-programs: $(PROGRAM) $(UNIT_TESTS) $(TEST_TOOLS) $(WORKLOADS) man $(if $(filter -fsanitize=% --coverage,$(CFLAGS)),,static)

test: test-programs
	@tests/run $(PROGRAM) $(BUILD) $(ONLY)

.PHONY: test-sanitized coverage lint lint-scripts

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

build/sanitized-forks.o: tests/sanitized-forks.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@clang -c -o $@ $<

test-sanitized: $(WORKLOADS) man build/sanitized-forks.o
	@$(MAKE) test CC=clang BUILD=build/sanitized PROGRAM=build/sanitized/prof \
		CFLAGS='-O1 -g -Werror $(SANITIZERS)' LDFLAGS=build/sanitized-forks.o

COVERAGE_EXITS := $(call objects,tests/coverage-exits.c)

coverage: $(WORKLOADS) man $(COVERAGE_EXITS)
	@$(MAKE) test-programs CC=gcc BUILD=build/coverage PROGRAM=build/coverage/prof \
		CFLAGS='-O1 -g --coverage -fprofile-update=atomic' LDFLAGS='-Wl,--wrap=_exit $(COVERAGE_EXITS)'
	@tests/coverage build/coverage/prof build/coverage $(ONLY)

# Files are found by their kind, so that a new folder is checked from the start.
SOURCES := $(patsubst ./%,%,$(shell find . \( -name .git -o -path ./build -o -name recordings \) -prune -o -type f -print))
C_FILES := $(filter %.c,$(SOURCES))
HEADERS := $(filter %.h,$(SOURCES))
SCRIPTS = $(sort $(filter %.bash,$(SOURCES)) $(shell awk '/^\043!.*[ \/](ba)?sh$$/ { print FILENAME } { nextfile }' $(SOURCES)))

lint: lint-scripts $(C_FILES:%=build/lint/%.ok)
	@echo "  LINT  the format of all C"
	@clang-format --dry-run --Werror $(C_FILES) $(HEADERS) $(filter %.cc,$(SOURCES))

# shellcheck does not follow bats's `load`, so it misses the variables that common.bash sets.
lint-scripts: | $(AFTER_SETUP)
	shellcheck -x -s bash -P tests $(SCRIPTS)
	shellcheck -x -s bash -P tests -e SC2154 $(filter %.bats,$(SOURCES))
	mypy --strict --cache-dir build/mypy $(filter %.py,$(SOURCES))
	tsc --noEmit --allowJs --checkJs --strict --target es2022 --lib es2022,dom,dom.iterable $(filter util/%.js,$(SOURCES))
	scripts/check-css $(filter %.css,$(SOURCES))

build/lint/%.bpf.c.ok: %.bpf.c .clang-tidy $(HEADERS)
	@echo "  LINT  $<"
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(BPF_FLAGS) -Werror 2>/dev/null
	@touch $@

build/lint/%.ok: % .clang-tidy $(HEADERS) | $(GENERATED)
	@echo "  LINT  $<"
	@mkdir -p $(@D)
	@gcc $(PROJECT_FLAGS) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) -Werror 2>/dev/null
	@touch $@
