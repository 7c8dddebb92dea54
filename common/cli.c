#include "common/cli.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/diag.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 100 };

struct parser {
    const struct cli *cli;
    char **next;
    void *settings;
};

static bool needs_value(const struct cli_option *option)
{
    return option->value_name && option->value_name[0] != '[';
}

const struct cli_option *cli_find(const struct cli *cli, const char *typed)
{
    cli_for_each (option, cli)
        if (typed[1] == '-' ? option->name && strcmp(option->name, typed + 2) == 0
                            : option->letter == typed[1])
            return option;
    return NULL;
}

static bool set(const struct parser *parser, const struct cli_option *option, const char *typed,
                const char *value)
{
    if (parser->cli->divert)
        return parser->cli->divert(parser->settings, value, typed);
    return option->set((char *)parser->settings + option->offset, value, typed);
}

static bool apply(struct parser *parser, const char *typed, const char *value)
{
    const struct cli_option *option = cli_find(parser->cli, typed);

    if (!option)
        return fail("unknown option %s; --help lists the options", typed);
    if (value && !option->value_name)
        return fail("%s takes no value", typed);
    if (!value && needs_value(option)) {
        if (!*parser->next)
            return fail("%s needs a value: %s %s", typed, typed, option->value_name);
        value = *parser->next++;
    }
    bool ok = set(parser, option, typed, value);
    bool takes_more = value && strstr(option->value_name, "...");
    while (ok && takes_more && *parser->next && **parser->next != '-')
        ok = set(parser, option, typed, *parser->next++);
    return ok;
}

static bool parse_long(struct parser *parser, const char *word)
{
    size_t length = strcspn(word, "=");
    char typed[CLI_NAME_SIZE];

    snprintf(typed, sizeof typed, "%.*s", (int)MIN(length, sizeof typed), word);
    return apply(parser, typed, word[length] ? word + length + 1 : NULL);
}

static bool parse_letters(struct parser *parser, const char *word)
{
    for (const char *at = word + 1; *at; at++) {
        char typed[] = {'-', *at, '\0'};
        const struct cli_option *option = cli_find(parser->cli, typed);
        if (option && option->value_name)
            return apply(parser, typed, at[1] ? at + 1 : NULL);
        if (!apply(parser, typed, NULL))
            return false;
    }
    return true;
}

bool cli_parse(const struct cli *cli, char **arguments, void *settings, cli_list *operands)
{
    struct parser parser = {cli, arguments, settings};
    bool options_ended = false;

    while (*parser.next) {
        const char *word = *parser.next++;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            vec_push(operands, word);
            options_ended |= cli->first_operand_ends_options;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (!(word[1] == '-' ? parse_long : parse_letters)(&parser, word)) {
            return false;
        }
    }
    return true;
}

static int print_synopsis(const struct cli_option *option, FILE *to)
{
    int width = fprintf(to, "  ");

    if (option->letter)
        width += fprintf(to, "-%c%s", option->letter, option->name ? ", " : "");
    if (option->name)
        width += fprintf(to, "--%s", option->name);
    if (needs_value(option))
        width += fprintf(to, " %s", option->value_name);
    else if (option->value_name)
        width += fprintf(to, "[%s%s", option->name ? "=" : "", option->value_name + 1);
    return width;
}

static void print_wrapped(const char *text, int column, FILE *to)
{
    while (*text) {
        int length = (int)strlen(text);
        if (length > HELP_WIDTH - HELP_COLUMN)
            for (length = HELP_WIDTH - HELP_COLUMN; length > 1 && text[length] != ' ';)
                length--;
        fprintf(to, "%*s%.*s\n", HELP_COLUMN - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

void cli_print_options(const struct cli *cli, FILE *to)
{
    cli_for_each (option, cli) {
        if (!option->help)
            continue;
        if (!option->name && !option->letter) {
            fprintf(to, "\n%s:\n", option->help);
            continue;
        }
        int width = print_synopsis(option, to);
        if (width > HELP_COLUMN - 2) {
            fputc('\n', to);
            width = 0;
        }
        print_wrapped(option->help, width, to);
    }
}

bool cli_set_flag(void *field, const char *value, const char *option)
{
    (void)value, (void)option;
    *(bool *)field = true;
    return true;
}

bool cli_clear_flag(void *field, const char *value, const char *option)
{
    (void)value, (void)option;
    *(bool *)field = false;
    return true;
}

bool cli_set_text(void *field, const char *value, const char *option)
{
    (void)option;
    *(const char **)field = value;
    return true;
}

bool cli_add_text(void *field, const char *value, const char *option)
{
    (void)option;
    vec_push((cli_list *)field, value);
    return true;
}

bool cli_set_integer(void *field, const char *value, const char *option)
{
    char *end;

    errno = 0;
    uint64_t number = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)value[0]) || *end || errno)
        return fail("%s needs a whole number, not '%s'", option, value);
    *(uint64_t *)field = number;
    return true;
}

bool cli_set_number(void *field, const char *value, const char *option)
{
    char *end;
    double number = strtod(value, &end);

    if (end == value || *end || !isfinite(number) || number < 0)
        return fail("%s needs a number that is not negative, not '%s'", option, value);
    *(double *)field = number;
    return true;
}
