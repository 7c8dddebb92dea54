#include "report/names/pieces.h"

#include <string.h>

#include "common/text.h"

#define DIGITS "0123456789"

enum { RUST_HASH_DIGITS = 16, DEEPEST_TYPE = 8, MOST_WORDS_BEFORE_NAME = 16 };

struct parser {
    const char *name, *at;
    piece_list *pieces;
    unsigned depth;
};

static const char *skip_word(const char *at)
{
    while (name_is_word_character(*at))
        at++;
    return at;
}

/* Behind `operator<<` and its like, or `at` if that is none. LLVM's demangler puts no space between
 * `operator<` and its template arguments. */
static const char *skip_operator(const char *at)
{
    static const char *const symbols[] = {"()", "[]", "<=>", "<<=", ">>=", "->*",   "->",  "<<",
                                          ">>", "<=", ">=",  "<",   ">",   "\"\" ", "\"\""};
    if (*at != 'o' || !starts_with(at, "operator") ||
        name_is_word_character(at[strlen("operator")]))
        return at;

    at += strlen("operator");
    if (starts_with(at, "<<") && name_is_word_character(at[2]))
        return at + 1;
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (starts_with(at, symbols[i]))
            return skip_word(at + strlen(symbols[i]));
    return at + strspn(at, "+-*/%^&|~!=,");
}

/* Template arguments may hold expressions, in which `<` and `>` are no brackets. Demanglers put
 * their operands in parentheses, so it is enough to look at the neighbours outside those. */
const char *name_skip_brackets(const char *at)
{
    size_t angles = *at == '<', others = *at && strchr("([{", *at);

    if (!angles && !others)
        return NULL;
    for (at++; *at; at++) {
        if (strchr("([{", *at))
            others++;
        else if (strchr(")]}", *at) && others-- == 0)
            return NULL;
        else if (others)
            continue;
        else if (!name_is_word_character(at[-1]) && skip_operator(at) != at)
            at = skip_operator(at) - 1;
        else if (starts_with(at, "<<") && at[-1] == ')')
            at++;
        else if (*at == '<' && !strchr(" =", at[1]) && at[-1] != ')')
            angles++;
        else if (*at == '>' && at[-1] != '-' && at[1] != '=')
            angles--;
        if (!angles && !others)
            return at + 1;
    }
    return NULL;
}

/* False, taking nothing, for an `end` of NULL. */
static bool take(struct parser *parser, enum piece_kind kind, const char *end)
{
    if (!end)
        return false;
    if (end > parser->at)
        vec_push(parser->pieces, (struct piece){kind, parser->at, end, parser->at, end});
    parser->at = end;
    return true;
}

static bool take_text(struct parser *parser, enum piece_kind kind, const char *text)
{
    return starts_with(parser->at, text) && take(parser, kind, parser->at + strlen(text));
}

static bool take_brackets(struct parser *parser, char opening)
{
    return *parser->at == opening && take(parser, PIECE_BRACKETS, name_skip_brackets(parser->at));
}

/* C++ and Rust. */

/* A demangled name does not say which namespaces are inline, but those that carry a version are:
 * std::__cxx11, std::__1, fmt::v9, nlohmann::json_abi_v3_11_2, absl::lts_20230125. */
static bool is_version(const char *at, const char *end)
{
    static const char *const stems[] = {"__cxx", "__ndk", "__n", "__", "_V", "v", "lts_", "debian"};

    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        const char *number = starts_with(at, stems[i]) ? at + strlen(stems[i]) : end;
        if (number < end && *number != '_' && number + strspn(number, DIGITS "_") == end)
            return true;
    }
    return starts_with(at, "json_abi");
}

static bool is_lambda(const char *at)
{
    return (*at == '{' && !starts_with(at, "{unnamed") && !starts_with(at, "{impl")) ||
           starts_with(at, "'lambda") || starts_with(at, "$_");
}

static bool take_path(struct parser *parser);

static bool take_rust_type(struct parser *parser)
{
    while (take_text(parser, PIECE_KEPT, "&") || take_text(parser, PIECE_KEPT, "mut ") ||
           take_text(parser, PIECE_KEPT, "*const ") || take_text(parser, PIECE_KEPT, "*") ||
           take_text(parser, PIECE_KEPT, "dyn "))
        ;
    if (*parser->at == '(' || *parser->at == '[')
        return take(parser, PIECE_KEPT, name_skip_brackets(parser->at));
    if (take_text(parser, PIECE_KEPT, "!"))
        return true;
    return parser->depth++ < DEEPEST_TYPE && take_path(parser);
}

/* Past one character, or past the brackets that it opens. Those that never close take the rest. */
static const char *skip_item(const char *at)
{
    const char *behind = strchr("<([{", *at) ? name_skip_brackets(at) : at + 1;
    return behind ? behind : at + strlen(at);
}

/* `word` outside any brackets, or else `end`. */
static const char *find_outside(const char *at, const char *end, const char *word)
{
    while (at < end && !starts_with(at, word))
        at = skip_item(at);
    return MIN(at, end);
}

/* Drops the kept pieces from `first` on. A difference between `start` and `end` brings them back.
 */
static void drop_pieces(piece_list *pieces, size_t first, const char *start, const char *end)
{
    for (size_t i = first; i < pieces->count; i++)
        if (pieces->items[i].kind == PIECE_KEPT)
            pieces->items[i] = (struct piece){PIECE_DROPPED, pieces->items[i].start,
                                              pieces->items[i].end, start, end};
}

/* A trait with the words around it, up to `end`. Its module and its arguments come back only for a
 * difference of their own. */
static void take_rust_trait(struct parser *parser, const char *word, const char *end)
{
    const char *start = parser->at;
    size_t first = parser->pieces->count;

    if (take_text(parser, PIECE_KEPT, word)) {
        const char *name = parser->at;
        for (const char *at = name; starts_with(at = skip_word(at), "::");)
            name = at += 2;
        take(parser, PIECE_DROPPED, name);
        take(parser, PIECE_KEPT, skip_word(name));
        take_brackets(parser, '<');
    }
    take(parser, PIECE_KEPT, MAX(end, parser->at));
    drop_pieces(parser->pieces, first, start, end);
}

/* `<TYPE as TRAIT>`, `MODULE::<impl TRAIT for TYPE>` and those without a trait become TYPE. */
static bool take_rust_impl(struct parser *parser)
{
    const char *start = parser->at, *end = name_skip_brackets(start);
    piece_list *pieces = parser->pieces;
    if (!end)
        return false;

    if (starts_with(start, "<impl ")) {
        const char *word = find_outside(start + 1, end, " for ");
        const char *type = word < end ? word + strlen(" for ") : start + strlen("<impl ");
        drop_pieces(pieces, 0, parser->name, start);
        if (word < end)
            take_rust_trait(parser, "<impl ", type);
        else
            take(parser, PIECE_DROPPED, type);
        if (!take_rust_type(parser) || parser->at >= end)
            return false;
        vec_push(pieces, (struct piece){PIECE_DROPPED, parser->at, end, start, type});
        parser->at = end;
        return true;
    }
    vec_push(pieces, (struct piece){PIECE_DROPPED, start, start + 1,
                                    find_outside(start + 1, end - 1, " as "), end});
    parser->at++;
    if (!take_rust_type(parser) || parser->at >= end)
        return false;
    take_rust_trait(parser, " as ", end);
    return true;
}

/* `operator new[]`, or a conversion such as `operator std::vector<int>*`. */
static void take_operator_words(struct parser *parser)
{
    do
        take(parser, PIECE_KEPT, parser->at + strcspn(parser->at, "<("));
    while (take_brackets(parser, '<'));
}

static bool take_scope_name(struct parser *parser)
{
    const char *at = parser->at, *end = skip_operator(at);

    if (end != at) {
        take(parser, PIECE_KEPT, end);
        if (starts_with(end, " <"))
            take_text(parser, PIECE_DROPPED, " ");
        else if (end == at + strlen("operator") && *end == ' ')
            take_operator_words(parser);
        return true;
    }
    if (take_text(parser, PIECE_KEPT, "{lambda")) {
        take_brackets(parser, '<');
        take_brackets(parser, '(');
        end = strchr(parser->at, '}');
        return end && take(parser, PIECE_KEPT, end + 1);
    }
    if (*at == '<')
        return take_rust_impl(parser);
    if (*at == '{')
        return take(parser, PIECE_KEPT, name_skip_brackets(at));
    if (*at == '\'')
        return (end = strchr(at + 1, '\'')) && take(parser, PIECE_KEPT, end + 1);
    end = skip_word(at + (*at == '~'));
    return end > at && take(parser, PIECE_KEPT, end);
}

/* Template arguments, ABI tags, a Rust crate's hash, parameters and qualifiers. */
static void take_scope_details(struct parser *parser)
{
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};

    while (take_brackets(parser, '[') || take_brackets(parser, '<'))
        ;
    if (starts_with(parser->at, "::<") && !starts_with(parser->at, "::<impl ")) {
        take_text(parser, PIECE_DROPPED, "::");
        take_brackets(parser, '<');
    }
    if (!take_brackets(parser, '('))
        return;
    size_t parameters = parser->pieces->count - 1;
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        take_text(parser, PIECE_DROPPED, qualifiers[i]);
    parser->pieces->items[parameters].scope_end = parser->at;
}

static bool is_rust_hash(const char *at)
{
    return starts_with(at, "::h") && strspn(at + 3, DIGITS "abcdef") == RUST_HASH_DIGITS;
}

static bool take_path(struct parser *parser)
{
    for (bool outermost = true;; outermost = false) {
        const char *scope = parser->at, *end = skip_word(scope);
        if (take_text(parser, PIECE_DROPPED, "(anonymous namespace)::"))
            continue;
        if (!outermost && starts_with(end, "::") && !is_rust_hash(end) && is_version(scope, end)) {
            take(parser, PIECE_DROPPED, end + 2);
            continue;
        }
        if (!take_scope_name(parser))
            return false;
        take_scope_details(parser);
        if (is_lambda(scope) && take_text(parser, PIECE_DROPPED, "::operator()"))
            take_scope_details(parser);
        if (is_rust_hash(parser->at))
            take(parser, PIECE_DROPPED, skip_word(parser->at + 2));
        if (!take_text(parser, PIECE_KEPT, "::"))
            return true;
    }
}

/* A clone's suffix or a symbol's version. A plain C name keeps its own, which is short. */
static bool take_ending(struct parser *parser)
{
    const char *at = parser->at;
    bool is_suffix = starts_with(at, " [clone ") || starts_with(at, " (.") || *at == '@' ||
                     (*at == '.' && strstr(parser->name, "::"));

    if (!take_text(parser, PIECE_KEPT, "@plt") && is_suffix)
        take(parser, PIECE_DROPPED, at + strlen(at));
    return !*parser->at;
}

/* Only a template's name has a return type, and that ends with a space outside any brackets. */
static bool take_cpp_or_rust(struct parser *parser)
{
    static const char *const prefixes[] = {
        "non-virtual thunk to ",  "virtual thunk to ",      "covariant return thunk to ",
        "transaction clone for ", "TLS init function for ", "TLS wrapper function for "};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        take_text(parser, PIECE_KEPT, prefixes[i]);
    size_t kept = parser->pieces->count;
    const char *start = parser->at, *end = start + strlen(start);

    const char *at = start;
    for (int words = 0; at < end && words <= MOST_WORDS_BEFORE_NAME; words++) {
        parser->at = at;
        parser->pieces->count = kept;
        if (take_path(parser) && take_ending(parser))
            return at == start || (strchr(at, '<') && strchr(at, '('));
        at = find_outside(at, end, " ") + 1;
    }
    return false;
}

/* Go: `example.org/import/path.(*Type[ARGUMENTS]).Method`. */

static bool is_go(const char *name)
{
    size_t size = strcspn(name, "[( :+");
    return name_is_word_character(*name) && !strchr(" :+", name[size] ? name[size] : '[') &&
           memchr(name, '.', size);
}

static void take_go(struct parser *parser)
{
    const char *package = parser->at;

    /* A major version, as in `path/v2`, is no package's name. */
    for (const char *at = package; *at && *at != '[' && *at != '('; at++)
        if (*at == '/' && !is_version(at + 1, skip_word(at + 1)))
            package = at + 1;
    take(parser, PIECE_DROPPED, package);
    do
        take(parser, PIECE_KEPT, parser->at + strcspn(parser->at, "["));
    while (take_brackets(parser, '['));
}

void pieces_of_name(piece_list *pieces, const char *name)
{
    struct parser parser = {name, name, pieces, 0};

    pieces->count = 0;
    if (take_cpp_or_rust(&parser))
        return;
    pieces->count = 0;
    parser.at = name;
    if (is_go(name) && !starts_with(name, "type.."))
        take_go(&parser);
    take(&parser, PIECE_KEPT, parser.at + strlen(parser.at));
}

/* `func1` and `1` are closures; the others are what compilers add to a clone or a wrapper. */
static bool continues_go_name(const char *at)
{
    static const char *const words[] = {"func", "gowrap", "deferwrap", "abi",  "isra",
                                        "part", "cold",   "constprop", "llvm", ""};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (starts_with(at, words[i]) &&
            at + strlen(words[i]) + strspn(at + strlen(words[i]), DIGITS) == skip_word(at))
            return *at != '(';
    return false;
}

const char *name_skip_scope(const char *name)
{
    bool by_dots = is_go(name) || starts_with(name, "(*");

    for (const char *at = name; *at && skip_operator(at) == at;) {
        if (starts_with(at, "::") && !is_lambda(at + 2))
            return at + 2;
        if (by_dots && *at == '.' && !continues_go_name(at + 1))
            return at + 1;
        at = name_is_word_character(*at) ? skip_word(at) : skip_item(at);
    }
    return NULL;
}
