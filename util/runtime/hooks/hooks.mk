# Code that runs inside profiled programs, which prof carries with it. Included by the Makefile.

# It is linked to nothing, so that it loads into any Python with any C library.
$(BUILD)/prof-python.so: util/runtime/hooks/python/hook.c | build/libraries-found
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -fPIC -fno-omit-frame-pointer -fno-stack-protector \
		-U_FORTIFY_SOURCE -shared -nostdlib $(filter -fuse-ld=%,$(LDFLAGS)) -o $@ $<

$(call objects,util/runtime/python-hook.c): $(BUILD)/prof-python.so util/runtime/hooks/python/sitecustomize.py
$(call objects,util/runtime/python-hook.c) build/lint/util/runtime/python-hook.c.ok: \
	PROJECT_FLAGS += -DPYTHON_HOOK_PATH='"$(BUILD)/prof-python.so"'
