/* The library's start, which comes before that of any other, and its end. */
#include "util/sampler/heap/library/library.h"

/* Not by getenv(), which a shell replaces with its own. */
static const char *find_settings(void)
{
	static const char prefix[] = HEAP_SETTINGS_VARIABLE "=";

	for (char **variable = __environ; variable && *variable; variable++)
		if (strncmp(*variable, prefix, sizeof(prefix) - 1) == 0)
			return *variable + sizeof(prefix) - 1;
	return NULL;
}

static bool decode_settings(const char *text, struct heap_settings *decoded)
{
	u8 *bytes = (u8 *)decoded;

	if (!text || strlen(text) != 2 * sizeof(*decoded))
		return false;
	for (size_t i = 0; i < sizeof(*decoded); i++)
		bytes[i] = (u8)((text[2 * i] - 'a') * 16 + text[2 * i + 1] - 'a');
	return true;
}

static void announce(const struct heap_settings *decoded)
{
	bool is_go = symbols__find("_cgo_topofstack");
	struct heap_note note = { .kind = is_go || (symbols__find("malloc") & SYMBOL_BEFORE)
						  ? HEAP_NOTE_OWN_ALLOCATOR
						  : HEAP_NOTE_STARTED };
	bool runs_scripts = symbols__find("Py_GetVersion") || symbols__find("v8dbg_SmiTag");
	struct turn turn;

	settings = *decoded;
	settings.waits_for_layout &= runs_scripts;
	if (!turn__begin(&turn))
		return;
	turn__send_note(&turn, &note);
	turn__end(&turn);
	settings.waits_for_layout = false; /* forked children inherit it */
}

/* Only glibc passes these arguments, and only there does this run before `environ` is set. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
	struct heap_settings decoded;
	int errnum = errno;

	__environ = __environ ?: environment;
	stacks__init();
	wrappers__init();
	symbols__withdraw_idle();
	if (decode_settings(find_settings(), &decoded) && sender__init() && blocks__init() &&
	    scripts__init())
		announce(&decoded);
	has_started = true;
	errno = errnum;
}

__attribute__((destructor)) static void end(void)
{
	struct turn turn;

	if (!settings.waits_for_maps || !sender__is_connected() || !turn__begin(&turn))
		return;
	turn__wait_until_read(&turn);
	turn__end(&turn);
}
