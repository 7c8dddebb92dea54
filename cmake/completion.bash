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

_thumbprof_views() {
    sed -En '/^VIEW/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$1"
}

# Bash passes the command, the word so far, and the word before it.
_thumbprof() {
    local help words view
    help=$("$1" --help 2>/dev/null)
    view=${COMP_WORDS[1]}
    # export's own help leaves the options to its formats.
    if [[ $COMP_CWORD -gt 1 && $view != export ]] &&
        _thumbprof_views "$help" | grep -qxF -e "$view"; then
        help=$("$1" "$view" --help 2>/dev/null)
    fi
    words=$(_thumbprof_values "$3")
    if [[ $2 == -* ]]; then
        words=$(grep -oE '^  (-., )?(--[a-z0-9-]+ ?)+' <<<"$help" | grep -oE -e '--[a-z0-9-]+' | sort -u)
    elif [[ $COMP_CWORD == 1 ]]; then
        words=$(_thumbprof_views "$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}

# With no word to offer, bash offers files.
complete -o default -F _thumbprof @name@
