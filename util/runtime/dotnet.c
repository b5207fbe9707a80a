/* .NET, which names its code only if its own variables ask it to. */
#include "util/runtime/runtime.h"

/*
 * Only the jitdump names precompiled code. .NET 10 gives up on that file when it comes to a whole
 * block of stubs, so it is told to list them one by one.
 */
static void set_variables(struct launch *launch)
{
	launch__set(launch, "DOTNET_PerfMapEnabled=1");
	if (!getenv("DOTNET_PerfMapStubGranularity"))
		launch__set(launch, "DOTNET_PerfMapStubGranularity=2");
}

static void remove_files(const struct jit_files *files)
{
	jit_files__remove_beside_map(files, "jit-", ".dump");
	jit_files__remove_beside_map(files, "perfinfo-", ".map");
}

const struct runtime runtime_dotnet = {
	.name = "dotnet",
	.precompiled_suffix = ".dll",
	.own_file = "libcoreclr.so",
	.to_name_code = "set DOTNET_PerfMapEnabled=1",
	.launch = { .program = "dotnet",
		    .variable = "DOTNET_PerfMapEnabled",
		    .set_instead = set_variables,
		    .remove_last_files = remove_files },
};
