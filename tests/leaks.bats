# Files that are made to be shared hold the program's name and its script's, and no other argument.
load common

SECRET=hunter2

# Writes everything that can be shared of a recording into shared/, unpacked.
share() {
	local recording=$1 format
	shift
	rm -rf shared && mkdir shared
	prof flame -q -i "$recording" -o shared/page.html "$@"
	prof flame -q -i "$recording" -o shared/picture.svg "$@"
	for format in firefox speedscope folded callgrind trace; do
		prof export -q -i "$recording" --format $format -o shared/$format "$@"
	done
	prof export -q -i "$recording" --format pprof -o profile.gz "$@"
	gunzip <profile.gz >shared/pprof
	prof archive -i "$recording" -o shared/archive "$@" 2>/dev/null
	prof diff -q --flame shared/change.svg "$recording" "$recording" >/dev/null
}

title_of() {
	sed -n 's|^<title>\(.*\)</title>$|\1|p' "$1"
}

# shows_only TITLE [RECORDING]
shows_only() {
	local recording=${2:-perf.data}
	grep -qa $SECRET "$recording" || fail "the recording itself lacks the secret"
	share "$recording"
	same "$(grep -la $SECRET shared/*)" ""
	same "$(title_of shared/page.html)" "$1"
	prof flame -q -i shared/archive -o again.html
	same "$(title_of again.html)" "$1"
}

record() {
	prof record -q -e cpu-clock:u -F 10000 "$@" >/dev/null
}

# shellcheck disable=SC2016 # it is for another shell
LOOP='i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done'

@test "a program's arguments are left out, whatever their form" {
	record -g -- "$BIN/split" 0.05 --password=$SECRET -p $SECRET $SECRET.py "https://me:$SECRET@host/split"
	shows_only split
	record "$BIN/split" 0.05 -- $SECRET
	shows_only split
}

@test "a wrapper gives way to the program that it runs" {
	record -- env TOKEN=$SECRET "KEY=$SECRET/split" nice -n 1 "$BIN/split" 0.05
	shows_only split
}

@test "the recorder's own options are left out" {
	mkdir $SECRET
	record -o $SECRET/perf.data "$BIN/split" 0.05
	shows_only split $SECRET/perf.data
}

@test "a tracepoint's filter is left out, of a compressed recording too" {
	needs_tracepoint sched/sched_switch
	prof record -q -z -e sched:sched_switch --filter "prev_comm != \"$SECRET\"" -- sleep 0.01
	shows_only sleep
}

@test "a program is named whatever its folder is called" {
	mkdir -p a:b/c=d
	cp "$BIN/split" a:b/c=d/program
	record a:b/c=d/program 0.05
	share perf.data
	same "$(title_of shared/page.html)" program
}

@test "a shell's script is named, but not its code or what follows that" {
	echo "$LOOP" >job.sh
	record -- sh -e ./job.sh $SECRET
	shows_only "sh job.sh"
	record -- sh -c "$LOOP # $SECRET" $SECRET.sh
	shows_only sh
	record -- sh -s $SECRET <job.sh
	shows_only sh
}

@test "Python's script is named, but not its code, modules or options" {
	needs python3
	echo 'sum(range(1000000))' | tee job.py >$SECRET.py
	record -- python3 -u -X $SECRET.py -W ignore:$SECRET job.py $SECRET
	shows_only "python3 job.py"
	record -- python3 -c "sum(range(1000000)) # $SECRET" $SECRET.py
	shows_only python3
	record -- python3 -mjob $SECRET.py
	shows_only python3
}

@test "Node's script is named, unless it is given code" {
	needs node
	touch job.js
	record -- node --redirect-warnings=$SECRET job.js $SECRET
	shows_only "node job.js"
	record -- node --eval="'$SECRET'" $SECRET.js
	shows_only node
	record -- node --redirect-warnings $SECRET.js job.js
	shows_only node
}

@test "Java's main class is named, but not its properties" {
	needs java javac
	echo 'class Job { public static void main(String[] arguments) {} }' >Job.java
	javac Job.java
	record -- java -Dkey=$SECRET -cp .:$SECRET.jar Job $SECRET
	shows_only "java Job"
}

@test "perf's files and pipes lose their arguments too, and their copies of the stack" {
	needs perf
	perf record -q -e cpu-clock:u -F 200 --call-graph dwarf,65528 -o perf.data "$BIN/split" 0.05 -- $SECRET
	shows_only split
	contains "$(prof evlist -v -i perf.data)" STACK_USER
	lacks "$(prof evlist -v -i shared/archive)" STACK_USER
	perf record -q -e cpu-clock:u -o - -- env TOKEN=$SECRET sh -c "$LOOP" >pipe.data
	shows_only sh pipe.data
}

@test "a pipe's arguments are left out as it is read" {
	prof record -q -e cpu-clock:u -o - -- sh -c "$LOOP" $SECRET | tee pipe.data | prof flame -q -i -
	same "$(title_of flame.html)" sh
	shows_only sh pipe.data
}

@test "flame leaves out the arguments of a command that it runs" {
	prof flame -q -e cpu-clock:u -- env TOKEN=$SECRET "$BIN/split" 0.05 $SECRET
	same "$(title_of flame.html)" split
	run -1 grep -a $SECRET flame.html
}

@test "--keep-arguments keeps them" {
	record -- env A=1 "$BIN/split" 0.05 --password=$SECRET
	share perf.data --keep-arguments
	same "$(title_of shared/page.html)" "env A=1 $BIN/split 0.05 --password=$SECRET"
	same "$(cd shared && grep -la $SECRET -- * | xargs)" "archive callgrind firefox page.html picture.svg speedscope"
}
