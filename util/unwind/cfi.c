#include "util/unwind/cfi.h"

#include "util/base/clock.h"
#include "util/base/pool.h"
#include "util/base/text.h"
#include "util/symbol/dwarf-image.h"
#include "util/symbol/eh-frame.h"
#include "util/unwind/derive.h"

#include <dwarf.h>

/* In bytes. The functions of Go's runtime that move to another stack are all short. */
enum {
	LONGEST_GO_STACK_SWITCH = 512
};

#define LONGEST_SPIN_NS (50 * NSEC_PER_USEC)

static const struct cfi_rule undescribed = { .kind = FRAME_UNDESCRIBED };
static const struct cfi_rule sigreturn_code = { .kind = FRAME_SIGRETURN };
static const struct cfi_rule outermost = { .kind = FRAME_OUTERMOST };
static const struct cfi_rule no_call = { .kind = FRAME_NO_CALL };

union rule_storage {
	struct cfi_rule rule;
	u8 bytes[sizeof(struct cfi_rule) + ARCH_MAX_REGS * sizeof(struct recovery)];
};

/* Guarded by its object's lock. */
struct object_cfi {
	struct control_flow flow; /* with the binary and its code */
	struct eh_frame *eh_frame;
	Dwarf_CFI *debug_frame;
	struct dwarf_image image;
	Dwarf *dwarf;
	bool has_looked_for_debug_frame, is_go;
	MAP(struct rule_query, const struct cfi_rule *) rules;
	/* Most addresses share a few rules, which then stay in the CPU's cache. */
	struct interner distinct_rules;
	struct arena expressions;
};

struct cfi_store {
	pthread_mutex_t lock;
	MAP(u32, struct object_cfi *) objects;
};

struct cfi_store *cfi_store__new(void)
{
	struct cfi_store *store = NEW(struct cfi_store);

	pthread_mutex_init(&store->lock, NULL);
	return store;
}

void cfi_store__forget(struct cfi_store *store, u32 object)
{
	struct object_cfi *const *known = map__find(&store->objects, object);

	if (!known)
		return;

	struct object_cfi *cfi = *known;

	control_flow__exit(&cfi->flow);
	eh_frame__delete(cfi->eh_frame);
	dwarf_image__close(&cfi->dwarf);
	dwarf_image__exit(&cfi->image);
	map__free(&cfi->rules);
	interner__exit(&cfi->distinct_rules);
	arena__exit(&cfi->expressions);
	free(cfi);
	map__remove(&store->objects, object);
}

void cfi_store__delete(struct cfi_store *store)
{
	if (!store)
		return;
	while (store->objects.count)
		cfi_store__forget(store, store->objects.data[0].key);
	map__free(&store->objects);
	free(store);
}

/*
 * Workers often meet new addresses of one object together. A rule takes a microsecond or two to
 * make, which is far less than it takes to wake a thread, so they try for a while before they
 * sleep.
 */
static pthread_mutex_t *lock_eagerly(pthread_mutex_t *lock)
{
	u64 deadline_ns = 0;

	while (pthread_mutex_trylock(lock) != 0) {
		u64 now_ns = clock__now_ns();

		deadline_ns = deadline_ns ?: now_ns + LONGEST_SPIN_NS;
		if (now_ns > deadline_ns) {
			pthread_mutex_lock(lock);
			break;
		}
	}
	return lock;
}

#define LOCK_EAGERLY(mutex)                                                       \
	__attribute__((cleanup(mutex__release), unused)) pthread_mutex_t *held_ = \
		lock_eagerly(mutex)

static struct object_cfi *cfi_of(struct cfi_store *store, const struct object *object)
{
	LOCK_EAGERLY(&store->lock);
	struct object_cfi **cfi = map__at(&store->objects, object->id);

	if (!*cfi)
		*cfi = NEW(struct object_cfi);
	return *cfi;
}

static void open_debug_frame(struct object_cfi *cfi)
{
	static const char *const needed[] = { ".debug_frame", NULL };
	const struct elf_file *code = cfi->flow.file;

	cfi->has_looked_for_debug_frame = true;
	cfi->image.file =
		dwarf_section__is_in(code, needed[0]) ? code : binary__dwarf_file(cfi->flow.binary);
	if (cfi->image.file)
		dwarf_image__load(&cfi->image, needed, "", NULL);
	cfi->dwarf = dwarf_image__open(&cfi->image);
	cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
}

static const struct expression *keep_expression(struct object_cfi *cfi, const Dwarf_Op *ops,
						size_t count)
{
	struct expression expression = {
		.operations = arena__copy(&cfi->expressions, ops, count * sizeof(*ops)),
		.count = count,
	};

	return arena__copy(&cfi->expressions, &expression, sizeof(expression));
}

static void compile_recovery(struct object_cfi *cfi, const Dwarf_Op *ops, size_t count,
			     struct recovery *recovery)
{
	u8 last = ops[count - 1].atom;

	if (ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && last == DW_OP_plus_uconst))) {
		recovery->kind = SAVED_AT_OFFSET;
		recovery->offset = count == 2 ? (s64)ops[1].number : 0;
	} else {
		recovery->kind = last == DW_OP_stack_value || last == DW_OP_regx
					 ? EQUAL_TO_EXPRESSION
					 : SAVED_AT_EXPRESSION;
		recovery->expression = keep_expression(cfi, ops, count);
	}
}

static size_t rule_size(const struct cfi_rule *rule)
{
	return sizeof(*rule) + rule->nr_recoveries * sizeof(struct recovery);
}

static const struct cfi_rule *keep_rule(struct object_cfi *cfi, const struct cfi_rule *rule)
{
	u32 id = interner__add(&cfi->distinct_rules, rule, rule_size(rule));

	return cfi->distinct_rules.items.data[id].bytes;
}

static bool is_saved_at(const struct cfi_rule *rule, u8 reg, s64 offset)
{
	for (const struct recovery *recovery = rule->recoveries;
	     recovery < rule->recoveries + rule->nr_recoveries; recovery++)
		if (recovery->reg == reg)
			return recovery->kind == SAVED_AT_OFFSET && recovery->offset == offset;
	return false;
}

static bool links_frame_pointer(const struct arch *arch, const struct cfi_rule *rule)
{
	return !rule->cfa_expression && rule->cfa_reg == arch->fp &&
	       is_saved_at(rule, arch->fp, -rule->cfa_offset) &&
	       is_saved_at(rule, arch->return_address, arch->word_size - rule->cfa_offset);
}

/*
 * On arm64, glibc's lazy binding leaves out of its frame what the PLT has pushed. It shows, as the
 * return address then lies above the frame.
 */
static void cover_return_address(const struct arch *arch, struct cfi_rule *rule)
{
	struct recovery *end = rule->recoveries + rule->nr_recoveries;
	s64 shortfall = 0;

	if (rule->kind != FRAME_ORDINARY || rule->cfa_expression || rule->cfa_reg != arch->sp)
		return;
	for (const struct recovery *saved = rule->recoveries; saved < end; saved++)
		if (saved->reg == arch->return_address && saved->kind == SAVED_AT_OFFSET)
			shortfall = MAX(saved->offset + arch->word_size, 0);
	rule->cfa_offset += shortfall;
	for (struct recovery *saved = rule->recoveries; saved < end; saved++)
		if (saved->kind == SAVED_AT_OFFSET)
			saved->offset -= shortfall;
}

static const struct cfi_rule *compile(struct object_cfi *cfi, Dwarf_Frame *frame,
				      bool is_from_eh_frame)
{
	const struct arch *arch = cfi->flow.file->arch;
	union rule_storage storage = { .bytes = { 0 } };
	struct cfi_rule *rule = &storage.rule;
	Dwarf_Op scratch[3], *ops;
	size_t count;
	bool is_signal;

	if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != arch->return_address ||
	    dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
		return &undescribed;
	rule->kind = is_signal ? FRAME_SIGNAL : FRAME_ORDINARY;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < ARCH_MAX_REGS) {
		rule->cfa_reg = (u8)ops->number;
		rule->cfa_offset = (s64)ops->number2;
	} else {
		rule->cfa_expression = keep_expression(cfi, ops, count);
	}

	for (u8 reg = 0; reg < (u8)ARCH_MAX_REGS; reg++) {
		if ((!is_signal && !(arch->callee_saved & BIT(reg)) &&
		     reg != arch->return_address) ||
		    dwarf_frame_register(frame, reg, scratch, &ops, &count) != 0)
			continue;
		/* libdw calls some untouched registers undefined too, so only this one counts. */
		if (!count && ops && reg == arch->return_address)
			return &outermost;
		if (count) {
			rule->recoveries[rule->nr_recoveries].reg = reg;
			compile_recovery(cfi, ops, count, &rule->recoveries[rule->nr_recoveries++]);
		}
	}
	if (arch->link_register)
		cover_return_address(arch, rule);
	if (links_frame_pointer(arch, rule))
		rule->frame_pointer = FP_LINKED;
	/* Go's CFI does not say where registers are saved. */
	if (cfi->is_go && !is_from_eh_frame && rule->cfa_offset > arch->word_size)
		rule->lost = (u32)BIT(arch->fp);
	return keep_rule(cfi, rule);
}

/* NULL if there is no CFI for the address. */
static const struct cfi_rule *described(struct object_cfi *cfi, u64 address)
{
	AUTO_FREE Dwarf_Frame *frame = eh_frame__find(cfi->eh_frame, address);

	if (frame)
		return compile(cfi, frame, true);
	if (!cfi->has_looked_for_debug_frame)
		open_debug_frame(cfi);
	return dwarf_cfi_addrframe(cfi->debug_frame, address, &frame) == 0
		       ? compile(cfi, frame, false)
		       : NULL;
}

static const struct cfi_rule *rule_of_layout(struct object_cfi *cfi,
					     const struct frame_layout *layout)
{
	union rule_storage storage = { .bytes = { 0 } };
	struct cfi_rule *rule = &storage.rule;

	rule->kind = layout->cfa_reg == NO_REG ? FRAME_OTHER_STACK : FRAME_ORDINARY;
	rule->is_derived = true;
	rule->is_go = cfi->is_go;
	rule->frame_pointer = (u8)layout->frame_pointer;
	rule->lost = layout->lost;
	rule->cfa_reg = layout->cfa_reg;
	rule->cfa_offset = layout->cfa_offset;
	if (layout->is_cfa_loaded) {
		const Dwarf_Op ops[] = {
			{ .atom = DW_OP_breg0 + layout->cfa_reg },
			{ .atom = DW_OP_consts, .number = ~(u64)layout->ignored_bits },
			{ .atom = DW_OP_and },
			{ .atom = DW_OP_plus_uconst, .number = (u64)layout->load_offset },
			{ .atom = DW_OP_deref },
			{ .atom = DW_OP_plus_uconst, .number = (u64)layout->cfa_offset },
		};

		rule->cfa_expression = keep_expression(cfi, ops, COUNT_OF(ops));
	}
	for (u32 left = layout->saved; left; left &= left - 1) {
		struct recovery *recovery = &rule->recoveries[rule->nr_recoveries++];

		recovery->reg = (u8)__builtin_ctz(left);
		recovery->kind = SAVED_AT_OFFSET;
		recovery->offset = layout->slots[recovery->reg];
	}
	if (links_frame_pointer(cfi->flow.file->arch, rule))
		rule->frame_pointer = FP_LINKED;
	return keep_rule(cfi, rule);
}

/* A call may end its function, so a return address is looked up one byte earlier. */
static u64 address_of(struct code_point point)
{
	return point.pc - !point.is_exact;
}

/* Where the function is called, or 0. The parts that compilers split off are only jumped to. */
static u64 entry_of(struct object_cfi *cfi, struct code_point point)
{
	const struct symbol *function = binary__function_at(cfi->flow.binary, address_of(point));
	const struct arch *arch = cfi->flow.file->arch;

	if (!function || !(function->merit & SYMBOL_SIZED) ||
	    (function->name && strstr(function->name, ".cold")))
		return 0;

	/* Such a part starts with a nop if an exception can land there. */
	if (!function->name &&
	    control_flow__instruction(&cfi->flow, function->start).control == CONTROL_PADDING)
		return 0;

	const struct cfi_rule *first = described(cfi, function->start);

	return !first || (!first->cfa_expression && first->cfa_reg == arch->sp &&
			  first->cfa_offset <= arch->word_size)
		       ? function->start
		       : 0;
}

static const struct cfi_rule *derived(struct object_cfi *cfi, struct code_point point)
{
	struct frame_layout layout;

	return derive__layout(&cfi->flow, entry_of(cfi, point), point, &layout)
		       ? rule_of_layout(cfi, &layout)
		       : &undescribed;
}

static const struct cfi_rule *derived_from_entry(struct object_cfi *cfi, struct code_point point)
{
	u64 entry = entry_of(cfi, point);
	struct frame_layout layout;

	return entry && derive__layout_from_entry(&cfi->flow, entry, point, &layout)
		       ? rule_of_layout(cfi, &layout)
		       : &undescribed;
}

/*
 * Go does not mark the functions that its stacks start with, and the CFI of its assembly ignores
 * moves to another stack. NULL for all other code.
 */
static const struct cfi_rule *go_runtime_rule(struct object_cfi *cfi, struct code_point point)
{
	static const char *const starters[] = { "goexit", "mstart",    "rt0_go",
						"mcall",  "morestack", "clone" };
	const struct symbol *symbol = binary__function_at(cfi->flow.binary, address_of(point));
	const char *name = symbol && symbol->name ? text__after(symbol->name, "runtime.") : NULL;

	if (!name)
		return NULL;
	array__for_each(starter, starters)
		if (text__equal(name, *starter) ||
		    text__equal(text__after(name, *starter) ?: "", ".abi0"))
			return &outermost;
	if (symbol->end - symbol->start > LONGEST_GO_STACK_SWITCH)
		return NULL;

	const struct cfi_rule *rule = derived_from_entry(cfi, point);

	return rule->is_derived &&
			       (rule->cfa_expression || rule->cfa_reg != cfi->flow.file->arch->sp)
		       ? rule
		       : NULL;
}

/* Whether it is at the first or the second instruction of that code. */
static bool is_sigreturn_code(const struct elf_file *code, u64 pc)
{
	const u64 *wanted = &code->arch->sigreturn_code;
	struct cursor around =
		elf_file__bytes_at(code, pc - (sizeof(*wanted) - 1), 2 * sizeof(*wanted) - 1);

	return *wanted && memmem(around.at, cursor__left(&around), wanted, sizeof(*wanted));
}

/*
 * The rule for a return address that follows no call. A fiber's first function is given one that
 * leads to code which ends the fiber.
 */
static const struct cfi_rule *uncalled_rule(struct object_cfi *cfi, u64 address)
{
	/* A signal trampoline's CFI may miss the byte before it. */
	const struct cfi_rule *rule = described(cfi, address);

	if (rule && rule->kind == FRAME_SIGNAL)
		return rule;
	return control_flow__callee(&cfi->flow, address).outcome == OUTCOME_EXITS ? &outermost
										  : &no_call;
}

/* Assembly may hold its CFA in a scratch register across a call to a helper of its own. */
static const struct cfi_rule *check_cfa_reg(struct object_cfi *cfi, const struct cfi_rule *rule,
					    struct call_site call)
{
	const struct arch *arch = cfi->flow.file->arch;
	union rule_storage storage;

	if (!call.target || rule->kind != FRAME_ORDINARY || rule->cfa_expression ||
	    rule->cfa_reg == arch->sp || (arch->callee_saved & BIT(rule->cfa_reg)) ||
	    control_flow__may_write(&cfi->flow, call.target, rule->cfa_reg))
		return rule;
	memcpy(&storage, rule, rule_size(rule));
	storage.rule.keeps_cfa_reg = true;
	return keep_rule(cfi, &storage.rule);
}

static const struct cfi_rule *best_rule(struct object_cfi *cfi, const struct object *object,
					struct code_point point)
{
	const struct elf_file *code = cfi->flow.file;
	const struct cfi_rule *rule = cfi->is_go ? go_runtime_rule(cfi, point) : NULL;

	if (rule)
		return rule;
	rule = described(cfi, address_of(point));

	struct call_site call =
		point.is_exact ? (struct call_site){ 0 } : derive__call_before(code, point.pc);
	bool lacks_call = !point.is_exact && !call.is_call;

	if ((!rule || lacks_call || object->kind == OBJECT_VDSO) &&
	    is_sigreturn_code(code, point.pc))
		return &sigreturn_code;
	if (rule && (!lacks_call || rule->kind != FRAME_ORDINARY))
		return check_cfa_reg(cfi, rule, call);
	/* CFI was read when the file was opened, but its code is read as needed. */
	if (elf_file__has_changed(code))
		return rule ?: &undescribed;
	if (lacks_call)
		return uncalled_rule(cfi, point.pc);
	if (object->kind != OBJECT_VDSO && derive__is_outermost(&cfi->flow, point))
		return &outermost;
	return derived(cfi, point);
}

/* The file with the code at an offset, or NULL. The caller holds the object's lock. */
static const struct elf_file *code_at(struct object *object, u64 offset, u64 *address)
{
	const struct elf_file *code =
		object__has_offsets(object) ? binary__code(object__binary(object)) : NULL;

	return code && code->arch && elf_file__address_of(code, offset, address) ? code : NULL;
}

/* Like code_at(), and makes `cfi` ready for use. */
static bool open_at(struct object_cfi *cfi, struct object *object, u64 offset, u64 *address)
{
	const struct elf_file *code = code_at(object, offset, address);

	if (code && !cfi->eh_frame) {
		control_flow__init(&cfi->flow, object__binary(object));
		cfi->eh_frame = eh_frame__new(code);
		cfi->is_go = elf_file__has_section(code, ".gopclntab") ||
			     elf_file__has_section(code, ".data.rel.ro.gopclntab");
	}
	return code;
}

const struct cfi_rule *cfi_store__rule(struct cfi_store *store, struct object *object,
				       struct rule_query query)
{
	struct object_cfi *cfi = cfi_of(store, object);
	LOCK_EAGERLY(&object->lock);
	const struct cfi_rule *const *known = map__find(&cfi->rules, query);
	struct code_point point = { .is_exact = query.is_exact };

	if (known)
		return *known;
	if (!open_at(cfi, object, query.offset - !point.is_exact, &point.pc))
		return &undescribed;
	point.pc += !point.is_exact;

	const struct cfi_rule *rule = query.source == RULE_BEST ? best_rule(cfi, object, point)
				      : elf_file__has_changed(cfi->flow.file) ? &undescribed
				      : query.source == RULE_FROM_CODE
					      ? derived(cfi, point)
					      : derived_from_entry(cfi, point);

	return *map__at(&cfi->rules, query) = rule;
}

bool cfi_store__may_have_called(struct cfi_store *store, struct object *object, u64 return_offset,
				u64 callee_offset)
{
	struct object_cfi *cfi = cfi_of(store, object);
	LOCK_EAGERLY(&object->lock);
	u64 in_call, callee = 0;

	if (!open_at(cfi, object, return_offset - 1, &in_call))
		return true;
	if (callee_offset)
		elf_file__address_of(cfi->flow.file, callee_offset, &callee);

	struct call_site site = derive__call_before(cfi->flow.file, in_call + 1);

	return site.is_call &&
	       (!site.target || control_flow__may_reach(&cfi->flow, site.target, callee));
}

s64 cfi_store__call_distance(struct object *object, u64 return_offset)
{
	LOCK(&object->lock);
	u64 in_call;
	const struct elf_file *code = code_at(object, return_offset - 1, &in_call);
	u64 target = code ? derive__call_before(code, in_call + 1).target : 0;

	return target ? (s64)(target - in_call - 1) : 0;
}
