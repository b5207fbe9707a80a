/* The options that commands which read recordings share. */
#pragma once

#include "util/cli/input.h"
#include "util/cli/options.h"
#include "util/hist/annotated.h"
#include "util/ui/layout.h"

typedef struct session_options input_settings;
typedef struct symbol_options symbol_settings;
typedef struct filter filter_settings;
typedef struct view_options view_settings;
typedef struct view_options frame_settings;
typedef struct view_options waiting_settings;
typedef struct view_options critical_settings;
typedef struct heap_table heap_view_settings;
typedef struct annotated_options code_settings;

extern const struct option_spec input_options[], symbol_options[], filter_options[], view_options[],
	frame_options[], waiting_options[], critical_options[], heap_view_options[], code_options[];

option_setter option__set_colour, option__set_graph, option__add_times;

#define INPUT_GROUPS(member) GROUP("Input", input, member), GROUP("Input", symbol, member.symbols)
