# `make` builds ./prof. README.md lists the other targets.

VERSION := 0.1.0
BUILD ?= build/default
PROGRAM ?= prof

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-unused-parameter -Wno-missing-field-initializers
PROJECT_FLAGS := -std=gnu11 -pthread -fno-strict-aliasing -I. -D_GNU_SOURCE \
	-DPROF_VERSION='"$(VERSION)"' $(WARNINGS)
LIBRARIES := -ldw -lelf -ljansson -ldeflate -lzstd -llzma -lz -liberty -lm

CORE := $(sort $(wildcard arch/*.c arch/*/*.c util/*/*.c))
COMMANDS := perf.c $(sort $(wildcard builtin-*.c))
objects = $(1:%.c=$(BUILD)/%.o)

ifeq ($(filter -j%,$(MAKEFLAGS)),)
MAKEFLAGS += -j$(shell nproc)
endif

$(PROGRAM): $(call objects,$(COMMANDS) $(CORE))
	@echo "  LINK  $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES)

core: $(call objects,$(CORE))

$(BUILD)/%.o: %.c Makefile
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(patsubst %.o,%.d,$(call objects,$(COMMANDS) $(CORE)))
