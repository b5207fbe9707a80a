# `make` builds ./prof. README.md lists the other targets.

VERSION := 0.2.0
BUILD ?= build/default
PROGRAM ?= prof

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-unused-parameter
PROJECT_FLAGS := -std=gnu11 -pthread -fno-strict-aliasing -I. -isystem build/generated -D_GNU_SOURCE \
	-DPROF_VERSION='"$(VERSION)"' $(WARNINGS)
# Loading these as shared libraries would double the time that prof takes to start.
LIBRARIES ?= -Wl,-Bstatic -lbpf -ldw -lelf -lncursesw -ltinfo -ltraceevent -lprotobuf-c -ldeflate -lzstd -llzma -lz -liberty -Wl,-Bdynamic -lm

CORE := $(filter-out %.bpf.c,$(sort $(wildcard arch/*.c arch/*/*.c util/*/*.c util/*/*/*.c)))
GENERATED := build/generated/pprof.pb-c.c
COMMANDS := perf.c $(sort $(wildcard builtin-*.c))
objects = $(1:%.c=$(BUILD)/%.o)

ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif

.PHONY: all setup demo man clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAM)

# Whatever else was asked for waits until the packages are there.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

setup:
	@scripts/setup $(if $(filter test test-sanitized test-threads fuzz lint coverage truth bench,$(MAKECMDGOALS)),test) \
		$(patsubst test-%,%,$(filter coverage truth bench deb test-arm64 test-kernels,$(MAKECMDGOALS)))

build/libraries-found: scripts/check-libraries | $(AFTER_SETUP)
	@mkdir -p $(@D)
	@scripts/check-libraries $(CC) $(CPPFLAGS)
	@touch $@

$(GENERATED): util/export/pprof.proto | build/libraries-found
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

# The assembler embeds these, which dependency tracking does not see.
$(call objects,util/export/page.c): $(wildcard util/export/page/*)

$(PROGRAM): $(call objects,$(COMMANDS) $(CORE) $(GENERATED))
	@echo "  LINK  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.c Makefile | $(GENERATED)
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Profiles the C compiler as it builds a part of prof.
build/demo: Documentation/demo.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) -O2 -g -fomit-frame-pointer -o $@ $<

demo: $(PROGRAM) build/demo
	cat Documentation/*.md Documentation/*.scd | ./$(PROGRAM) record -q -g -o build/demo.data -- build/demo
	./$(PROGRAM) report -i build/demo.data --stdio
	@echo 'Next: ./$(PROGRAM) report -i build/demo.data, or annotate or flame in place of report'

PAGES := $(patsubst Documentation/%.scd,build/man/%.1,$(wildcard Documentation/prof*.scd))

man: $(PAGES)

build/man/%.1: Documentation/%.scd $(wildcard Documentation/include/*) scripts/expand-page | $(AFTER_SETUP)
	@echo "  MAN   $@"
	@mkdir -p $(@D)
	@scripts/expand-page $< | scdoc >$@

include util/sampler/bpf/bpf.mk util/sampler/heap/heap.mk bench/bench.mk truth/truth.mk packaging/packaging.mk tests/tests.mk $(wildcard tests/*/*.mk)

clean:
	rm -rf build $(PROGRAM)

-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
