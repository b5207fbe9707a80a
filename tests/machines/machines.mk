# The stand-in for other machines. Included by the Makefile.

test-programs: build/stand-in.so

# Never sanitized, as it is preloaded into ordinary programs too.
build/stand-in.so: $(wildcard tests/machines/*.[ch]) | $(AFTER_SETUP)
	@echo "  CC    $@"
	@mkdir -p $(@D)
	@gcc $(PROJECT_FLAGS) -O2 -g -shared -fPIC -o $@ $(filter %.c,$^)
