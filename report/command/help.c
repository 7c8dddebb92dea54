#include "report/command/help.h"

#include "common/text.h"
#include "report/command/catalogue.h"

static void print_choices(bool of_export)
{
    printf("\n%s is one of:\n", of_export ? "FORMAT" : "VIEW");
    catalogue_for_each (view)
        if (of_export == (view->suffix != NULL))
            printf("  %-10s%s\n", view->name, view->summary);
}

static void print_everything(void)
{
    puts("Usage: report [VIEW] [OPTIONS] [FILE...]\n"
         "\n"
         "Shows where a recorded program spent its time. FILE is from record, Linux perf, hiperf,\n"
         "simpleperf or Ark, plain or gzipped. It defaults to perf.data, - is standard input, and\n"
         "several are merged. Each VIEW has a short --help of its own.");
    print_choices(false);
    cli_print_options(&shared_options, stdout);
    catalogue_for_each (view) {
        if (view->own.option_count)
            printf("\nOptions of %s%s:\n", view_prefix(view), view->name);
        cli_print_options(&view->own, stdout);
    }
    puts(
        "\n"
        "Examples:\n"
        "  report run --device pi@lab --push build/app -g -- ./app\n"
        "  report --sysroot rootfs --binaries build\n"
        "  report tree --callers --symbol memcpy\n"
        "  report annotate --symbol decode_frame --source src\n"
        "  report diff before.data after.data --fail-cost-above 10\n"
        "  report export --format html -o profile.html\n"
        "  ssh device record -g -o - ./app | report -\n"
        "\n"
        "Exit status: 0 on success, 1 on failure, 2 on bad usage, 3 if a limit of diff is passed.\n"
        "run passes on the status of record.");
}

static bool is_overridden(const struct view *view, const struct cli_option *shared)
{
    cli_for_each (row, &view->own)
        if (row->name && strcmp(row->name, shared->name) == 0)
            return true;
    return false;
}

/* A line for each heading. */
static void print_shared_names(const struct view *view)
{
    unsigned takes = view->takes;

    printf("\nShared options, which `report --help` describes:");
    cli_for_each (row, &shared_options) {
        if (options_include(takes, row) && !row->name)
            printf("\n ");
        else if (options_include(takes, row) && row->help && !is_overridden(view, row))
            printf(" --%s", row->name);
    }
    putchar('\n');
}

static void print_view(const struct view *view)
{
    printf("Usage: report %s%s [OPTIONS] %s\n\n%s %s.\n", view_prefix(view), view->name,
           view->operands ? view->operands : "[FILE...]", view->formats ? "Shows" : "Writes",
           view->summary);
    if (view == &export_view)
        print_choices(true);
    if (view->formats & ~(unsigned)FORMAT_TEXT) {
        char *names = options_list_formats(view->formats);
        printf("--format is one of %s.\n", names);
        free(names);
    }
    if (view->own.option_count)
        puts("\nOptions:");
    cli_print_options(&view->own, stdout);
    if (view->remarks)
        printf("\n%s", view->remarks);
    print_shared_names(view);

    puts("\nExamples:");
    for (struct span rest = text_of(view->examples), line; text_take_line(&rest, &line);)
        printf("  %.*s\n", (int)line.size, (const char *)line.data);
}

void help_print(const struct view *view)
{
    if (view)
        print_view(view);
    else
        print_everything();
}
