/*
 * Runs inside Python 3.12 or later, and makes its functions show in native stacks: each is entered
 * through a stub of its own, which a perf map names.
 *
 * `python -X perf` does the same, but a call through a stub takes C stack, so there a program that
 * recurses deeply fails. This hook gives back what its calls take of the recursion allowance, and
 * steps aside once they have used a small share of the stack.
 *
 * The interpreter's lock guards all of it.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* No type's layout is needed, so one build serves every version. */
typedef void *evaluator(void *thread, void *frame, int throws);

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
evaluator _PyEval_EvalFrameDefault;
evaluator *_PyInterpreterState_GetEvalFrameFunc(void *interpreter);
void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, evaluator *function);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *PyInterpreterState_Get(void);
void *PyUnstable_InterpreterFrame_GetCode(void *frame);
ssize_t PyUnstable_Eval_RequestCodeExtraIndex(void (*release)(void *));
int PyUnstable_Code_GetExtra(void *code, ssize_t index, void **extra);
int PyUnstable_Code_SetExtra(void *code, ssize_t index, void *extra);
void *PyObject_GetAttrString(void *object, const char *name);
const char *PyUnicode_AsUTF8(void *text);
void *PyErr_GetRaisedException(void);
void PyErr_SetRaisedException(void *exception);
void PyErr_SetNone(void *type);
int Py_EnterRecursiveCall(const char *where);
void Py_LeaveRecursiveCall(void);
void Py_DecRef(void *object);
extern void *PyExc_ImportError;

enum {
	STUB_SIZE = 32,
	BLOCK_SIZE = 64 << 10,
	/* Calls through stubs may take one part in this many of a stack, up to a limit. */
	STACK_PARTS = 16,
	MOST_STACK_BYTES = 256 << 10,
	/* What entering the interpreter counts for against the limit on C recursion. */
	RECURSION_UNITS = 2,
};

typedef void *stub(void *thread, void *frame, int throws, evaluator *next);

#if defined(__x86_64__)
/* push %rbp; mov %rsp,%rbp; call *%rcx; pop %rbp; ret */
static const uint8_t stub_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd1, 0x5d, 0xc3 };
#elif defined(__aarch64__)
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x3; ldp x29, x30, [sp], #16; ret */
static const uint32_t stub_code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0060, 0xa8c17bfd, 0xd65f03c0 };
#else
#error "there is no stub for this architecture"
#endif

static struct {
	bool has_started;
	ssize_t slot; /* in which a code object keeps its stub */
	pid_t pid;    /* whose map names the stubs that are left */
	char *next_stub, *stubs_end;
} hook;

static __thread struct {
	uintptr_t top;
	size_t allowance;
} stack;

static evaluator evaluate_python;

static bool add_stubs(void)
{
	char *block =
		mmap(NULL, BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (block == MAP_FAILED)
		return false;
	for (size_t at = 0; at < BLOCK_SIZE; at += STUB_SIZE)
		memcpy(block + at, stub_code, sizeof(stub_code));
	if (mprotect(block, BLOCK_SIZE, PROT_READ | PROT_EXEC) != 0) {
		munmap(block, BLOCK_SIZE);
		return false;
	}
	hook.next_stub = block;
	hook.stubs_end = block + BLOCK_SIZE;
	return true;
}

/* The code object keeps the text alive. */
static const char *text_of(void *code, const char *attribute)
{
	void *value = PyObject_GetAttrString(code, attribute);
	const char *text = value ? PyUnicode_AsUTF8(value) : NULL;

	Py_DecRef(value);
	PyErr_SetRaisedException(NULL);
	return text && !strchr(text, '\n') ? text : "?";
}

/* The map is not kept open: the program's descriptors are its own to number and to close. */
static void announce(const void *address, void *code)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", hook.pid);

	int map = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
		       0600);

	if (map < 0)
		return;
	dprintf(map, "%lx %x py::%s:%s\n", (unsigned long)address, STUB_SIZE,
		text_of(code, "co_qualname"), text_of(code, "co_filename"));
	close(map);
}

/* NULL if the system allows no more code. */
static __attribute__((noinline)) void *new_stub(void *code)
{
	void *exception = PyErr_GetRaisedException(), *address = NULL;
	int errnum = errno;

	/* After a fork, the stubs that are left lie in memory that the parent's map describes. */
	if (hook.pid != getpid()) {
		hook.pid = getpid();
		hook.next_stub = hook.stubs_end;
	}
	if (hook.next_stub != hook.stubs_end || add_stubs()) {
		address = hook.next_stub;
		hook.next_stub += STUB_SIZE;
		announce(address, code);
		PyUnstable_Code_SetExtra(code, hook.slot, address);
	}
	PyErr_SetRaisedException(exception);
	errno = errnum;
	return address;
}

static stub *stub_for(void *frame)
{
	void *code = PyUnstable_InterpreterFrame_GetCode(frame), *address = NULL;

	PyUnstable_Code_GetExtra(code, hook.slot, &address);
	address = address ?: new_stub(code);
	Py_DecRef(code);
	return (stub *)address;
}

static __attribute__((noinline)) void measure_stack(void)
{
	pthread_attr_t attributes;
	void *bottom = &attributes;
	size_t size = 0;

	if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
		pthread_attr_getstack(&attributes, &bottom, &size);
		pthread_attr_destroy(&attributes);
	}
	stack.top = (uintptr_t)bottom + size;
	stack.allowance = MIN(size / STACK_PARTS, MOST_STACK_BYTES);
}

static bool has_stack_to_spare(void)
{
	if (!stack.top)
		measure_stack();
	return stack.top - (uintptr_t)__builtin_frame_address(0) < stack.allowance;
}

/* A debugger or a compiler may have put its own evaluator in place, and that one stays. */
static bool replace_evaluator(evaluator *old, evaluator *new)
{
	void *interpreter = PyInterpreterState_Get();

	if (_PyInterpreterState_GetEvalFrameFunc(interpreter) != old)
		return false;
	_PyInterpreterState_SetEvalFrameFunc(interpreter, new);
	return true;
}

/* Python runs as if it had no hook until this returns. Profiles show it, hence its name. */
static __attribute__((noinline)) void *unnamed_python_calls(void *thread, void *frame, int throws)
{
	bool has_stepped_aside = replace_evaluator(evaluate_python, _PyEval_EvalFrameDefault);
	void *result = _PyEval_EvalFrameDefault(thread, frame, throws);

	if (has_stepped_aside)
		replace_evaluator(_PyEval_EvalFrameDefault, evaluate_python);
	return result;
}

static void *evaluate_python(void *thread, void *frame, int throws)
{
	stub *enter = has_stack_to_spare() ? stub_for(frame) : NULL;

	if (!enter)
		return unnamed_python_calls(thread, frame, throws);
	for (int i = 0; i < RECURSION_UNITS; i++)
		Py_LeaveRecursiveCall();

	void *result = enter(thread, frame, throws, _PyEval_EvalFrameDefault);

	for (int i = 0; i < RECURSION_UNITS; i++)
		Py_EnterRecursiveCall("");
	return result;
}

void *PyInit_prof(void);

/* Importing is only the way in, and fails so as to leave no module. Subinterpreters go unnamed. */
void *PyInit_prof(void)
{
	if (!hook.has_started) {
		hook.has_started = true;
		hook.slot = PyUnstable_Eval_RequestCodeExtraIndex(NULL);
		if (hook.slot >= 0)
			replace_evaluator(_PyEval_EvalFrameDefault, evaluate_python);
	}
	PyErr_SetNone(PyExc_ImportError);
	return NULL;
}
