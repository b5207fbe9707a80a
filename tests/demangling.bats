load common
load forge

@test "a short symbol that demangles without end is cut" {
	mkdir tmp
	{ forge_start && forge_map //anon && forge_sample; } >perf.data
	doubling=_Z1fI1A1BIS0_S0_E
	for digit in {2..9} {A..Z}; do
		doubling+=S1_IS${digit}_S${digit}_E
	done
	for symbol in "${doubling}Evv" _RINvC1a1fFGzzzzzzzzz_EuE; do
		echo "1000 10 $symbol" >tmp/perf-7.map
		between "$(prlimit --cpu=3 prof script -F ip,sym --symfs . | wc -c)" 16384 16500
	done
}

@test "a symbol that would crash or stall its demangler stays as it is" {
	mkdir tmp
	{ forge_start && forge_map //anon && forge_sample; } >perf.data
	pack=_Z1fIDp1CI1A1BIS1_S1_E
	for digit in {3..9} {A..Z}; do
		pack+=S2_IS${digit}_S${digit}_E
	done
	for symbol in _RNtB1_1T _RNvMINtC1a1bFGzzzzzzzzz_EuEu1f "${pack}EEvv"; do
		echo "1000 10 $symbol" >tmp/perf-7.map
		contains "$(prlimit --cpu=3 prof script -F ip,sym --symfs .)" "$symbol"
	done
}

@test "a symbol that makes its demangler backtrack or expand without end stays as it is" {
	mkdir tmp
	{ forge_start && forge_map //anon && forge_sample; } >perf.data
	conversions=_ZN1Acv$(printf 'T_IN1Acv%.0s' {1..60})
	# Each type is a map from the one before to the one before.
	doubling=_D1fFHiiHQeQg$(printf 'HQgQi%.0s' {1..60})Zv
	for symbol in "$conversions" "$doubling"; do
		echo "1000 10 $symbol" >tmp/perf-7.map
		contains "$(prlimit --cpu=3 prof script -F ip,sym --symfs .)" "$symbol"
	done
}

@test "Ada's names are demangled, also once the program is gone, but not C's that look like them" {
	# GNAT's binder gives every program an adainit.
	build_split -DLEAF=shop__count -Dlight=adainit -o shop
	prof record -q -e cpu-clock:u ./shop 0.05
	rm shop
	between "$(self shop.count)" 80 100
	contains "$(prof report --no-demangle)" shop__count

	build_split -DLEAF=shop__count -o split
	prof record -q -e cpu-clock:u ./split 0.05
	between "$(self shop__count)" 80 100
}
