/* .NET, which names its code only if its own variables ask it to. */
#include "util/runtime/runtime.h"

/*
 * Only the jitdump names precompiled code. .NET 10 gives up on that file when it comes to a whole
 * block of stubs, so it is told to list them one by one.
 */
static const char *const variables[] = { "DOTNET_PerfMapEnabled=1",
					 "DOTNET_PerfMapStubGranularity=2", NULL };

/* A map with no jitdump beside it is some other runtime's, which the user has asked for. */
static void remove_files(const struct jit_files *files)
{
	if (files->dump.name)
		jit_files__remove_map(files);
	jit_files__remove_beside_map(files, "jit-", ".dump");
	jit_files__remove_beside_map(files, "perfinfo-", ".map");
}

const struct runtime runtime_dotnet = {
	.name = "dotnet",
	.precompiled_suffix = ".dll",
	.own_file = "libcoreclr.so",
	.to_name_code = "record with --jit, or set DOTNET_PerfMapEnabled=1",
	.launch = { .program = "dotnet", .variables = variables, .remove_files = remove_files },
};
