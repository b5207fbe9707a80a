/* Interpreters whose scripts' frames prof cannot read. The trust line says so. */
#include "util/runtime/runtime.h"

const struct runtime runtime_ruby = {
	.name = "ruby",
	.title = "Ruby",
	.own_file = "@(ruby*([0-9.])|libruby*)",
	.is_native_only = true,
};

const struct runtime runtime_php = {
	.name = "php",
	.title = "PHP",
	.own_file = "@(php?(-fpm|-cgi)*([0-9.])|libphp*)",
	.is_native_only = true,
};

const struct runtime runtime_perl = {
	.name = "perl",
	.title = "Perl",
	.own_file = "@(perl*([0-9.])|libperl.*)",
	.is_native_only = true,
};

const struct runtime runtime_lua = {
	.name = "lua",
	.title = "Lua",
	.own_file = "@(lua*([0-9.])|luajit*|liblua*)",
	.is_native_only = true,
};
