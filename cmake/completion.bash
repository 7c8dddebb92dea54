# Bash completion for thumbprof's record and report. Options and views come from the program's own
# --help. CMake fills in the program's name.

# The words that may follow an option.
_thumbprof_values() {
    case $1 in
    --call-graph) echo unwind dwarf fp ;;
    --format) echo text json csv folded svg html pprof firefox lnt ;;
    --sort) echo comm pid tid cpu dso symbol srcline ;;
    --weight) echo period samples ;;
    esac
}

# Bash passes the command, the word so far, and the word before it.
_thumbprof() {
    local help words
    help=$("$1" --help 2>/dev/null)
    words=$(_thumbprof_values "$3")
    if [[ $2 == -* ]]; then
        words=$(sed -En 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
    elif [[ $COMP_CWORD == 1 ]]; then
        words=$(sed -En '/^VIEW/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

# With no word to offer, bash offers files.
complete -o default -F _thumbprof @name@
