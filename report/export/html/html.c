/* One HTML file: page/page.html, with its style sheets, the profile and its scripts put in place of
 * the comments that name them. */
#include "report/export/html/html.h"

#include "common/embedded.h"
#include "report/export/encode.h"
#include "report/export/html/page.h"
#include "report/view.h"

#define MAIN_SCRIPT "main.js"

extern const struct embedded_file page_files[];

static const char *embedded_text(const char *name)
{
    for (const struct embedded_file *file = page_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return (const char *)file->bytes;
    return "";
}

static bool has_type(const struct embedded_file *file, const char *extension)
{
    return strcmp(strrchr(file->name, '.'), extension) == 0;
}

/* Writes the text up to `mark`, and returns what follows it. */
static const char *write_until(struct output *out, const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    output_bytes(out, text, (size_t)(found - text));
    return found + strlen(mark);
}

static void write_styles(struct output *out)
{
    output_text(out, "<style>\n");
    for (const struct embedded_file *file = page_files; file->name; file++)
        if (has_type(file, ".css"))
            output_bytes(out, file->bytes, file->size);
    output_text(out, "</style>");
}

/* The modules become one, so their imports go, and no two may use one name. */
static void write_module(struct output *out, const char *text)
{
    while (strstr(text, "\nimport "))
        text = strchr(write_until(out, text, "\nimport "), ';') + 1;
    output_text(out, text);
}

/* Only the main module does anything as it loads, so the order of the others is free. */
static void write_scripts(struct output *out)
{
    output_text(out, "<script type=\"module\">\n");
    for (const struct embedded_file *file = page_files; file->name; file++)
        if (has_type(file, ".js") && strcmp(file->name, MAIN_SCRIPT) != 0)
            write_module(out, (const char *)file->bytes);
    write_module(out, embedded_text(MAIN_SCRIPT));
    output_text(out, "</script>");
}

static void write_profile(struct output *out, struct page *page)
{
    struct json json = {.out = out};
    struct buffer columns = {0};

    output_text(out, "<script type=\"application/json\" id=\"description\">");
    json_begin_object(&json, NULL);
    page_write_listings(page, &json);
    page_encode_columns(page, &columns);
    page_write_description(page, &json);
    json_end_object(&json);

    output_text(out, "</script>\n<script type=\"text/plain\" id=\"columns\">");
    encode_base64(out, buffer_span(&columns));
    output_text(out, "</script>");
    buffer_deinit(&columns);
}

static void write_page(struct output *out, struct analysis *analysis, struct comparison *comparison)
{
    struct page page;
    page_init(&page, analysis, comparison);
    const char *rest = write_until(out, embedded_text("page.html"), "<!-- style -->");
    write_styles(out);
    rest = write_until(out, rest, "<!-- profile -->");
    write_profile(out, &page);
    rest = write_until(out, rest, "<!-- script -->");
    write_scripts(out);
    output_text(out, rest);
    page_deinit(&page);
}

static void html_write(struct analysis *analysis, struct output *out)
{
    write_page(out, analysis, NULL);
}

void html_write_comparison(struct comparison *comparison, struct output *out)
{
    write_page(out, NULL, comparison);
}

/* The page tells what is missing, so it is worth having even without an objdump. */
static enum exit_status run(struct options *options)
{
    options->symbols.tools_optional = true;
    return view_show(options, NEED_STACKS | NEED_TIMELINE | NEED_SCHEDULE | NEED_ALL_THREADS, NULL,
                     html_write);
}

static const struct cli_option own_options[] = {
    OPTION_SOURCE,
    OPTION_LIMIT("hold the code of at most N functions; default 50"),
    OPTION_PERCENT_LIMIT("hold no code of functions under P percent"),
    OPTION_WEIGHT,
    OPTION_FULL_NAMES,
};

const struct view html_view = {
    .name = "html",
    .summary = "one page with flame graph, timeline and code",
    .examples = "report export -o profile.html --source src\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".html",
    .run = run,
};
