# The library that `record --heap` loads into programs, and carries with it. Included by the Makefile.

HEAP_SOURCES := $(wildcard util/sampler/heap/library/*.c) util/task/memory-cache.c

# It takes none of prof's own flags, such as sanitizers, and needs no particular C library.
$(BUILD)/prof-heap.so: $(HEAP_SOURCES) $(wildcard util/sampler/heap/*.h util/sampler/heap/library/*.h \
		util/runtime/*.h util/runtime/*/*.h util/task/memory-cache.h) util/sampler/heap/heap.mk | build/libraries-found
	@echo "  CC    $@"
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_FLAGS) $(filter -Werror,$(CFLAGS)) $(filter -fuse-ld=%,$(LDFLAGS)) -O2 -fPIC -fno-plt \
		-fvisibility=hidden -fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables -shared -nostdlib \
		-Wl,-z,now,-z,initfirst,-z,separate-code,--hash-style=both,--build-id \
		-o $@ $(HEAP_SOURCES) -lgcc

$(call objects,util/sampler/heap/preload.c): $(BUILD)/prof-heap.so
PROJECT_FLAGS += -DHEAP_LIBRARY='"$(BUILD)/prof-heap.so"'
