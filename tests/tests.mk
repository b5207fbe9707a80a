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
build/workloads/%: tests/workloads/%.c tests/workloads/work.h | build/workloads
	@echo "  CC    $<"
	@gcc -O2 -g -fomit-frame-pointer -fno-ipa-cp -pthread -D_GNU_SOURCE -o $@ $<

build/workloads: | $(AFTER_SETUP)
	@mkdir -p $@

test-programs: $(PROGRAM) $(UNIT_TESTS) $(TEST_TOOLS) $(WORKLOADS) man

test: test-programs
	@tests/run $(PROGRAM) $(BUILD) $(ONLY)

.PHONY: test-sanitized lint

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

test-sanitized: $(WORKLOADS) man
	@$(MAKE) test CC=clang BUILD=build/sanitized PROGRAM=build/sanitized/prof CFLAGS='-O1 -g -Werror $(SANITIZERS)'

C_FILES := $(COMMANDS) $(CORE) $(wildcard tests/*/*.c)
SCRIPTS := .ci/run tests/run $(wildcard scripts/* tests/*.bash tests/*.bats)

lint: $(C_FILES:%=build/lint/%.ok)
	clang-format --dry-run --Werror $(C_FILES) $(wildcard *.h arch/*.h util/*/*.h util/*/*/*.h tests/*/*.h */workloads/*.cc)
	shellcheck -x -s bash -P tests $(SCRIPTS)
	mypy --strict --cache-dir build/mypy bench/*.py bench/workloads/*.py

build/lint/%.ok: % .clang-tidy $(wildcard *.h arch/*.h util/*/*.h util/*/*/*.h tests/*/*.h) | $(GENERATED)
	@echo "  LINT  $<"
	@mkdir -p $(@D)
	@gcc $(PROJECT_FLAGS) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(PROJECT_FLAGS) -Werror 2>/dev/null
	@touch $@
