/* The servers of $DEBUGINFOD_URLS, through elfutils' own client, so that its settings, headers and
 * cache apply. Without that variable, nothing here runs. */
#include <errno.h>

#include "common/diag.h"
#include "common/text.h"
#include "report/binaries/places/places.h"
#include "report/host/host.h"
#include "report/host/progress.h"

#define CLIENT "debuginfod-find"

/* A server that does not answer would cost its timeout again for every binary. */
static void give_up(struct search *search, const struct host_tool *client, struct span complaint)
{
    search->shared->debuginfod_has_failed = true;
    if (client->start_error)
        warn("DEBUGINFOD_URLS is set, but " CLIENT " cannot be run: %s; install it (Debian: "
             "debuginfod)",
             strerror(client->start_error));
    else
        warn("debuginfod failed for %s: %.*s; check DEBUGINFOD_URLS", search->binary->name,
             (int)complaint.size, (const char *)complaint.data);
}

static void ask(struct search *search, const char *kind)
{
    char id[BUILD_ID_TEXT_SIZE];
    struct host_tool client = {.arguments =
                                   WORD_LIST(CLIENT, kind, build_id_text(&search->id, id))};
    struct span complaint = text_of("it gave no reason");

    if (search->shared->debuginfod_has_failed)
        return;
    progress_show("asking debuginfod", -1);
    host_run_tools(&client, 1, NULL, NULL);
    for (struct span rest = buffer_span(&client.errors), line; text_take_line(&rest, &line);)
        complaint = line;

    if (client.status == 0) {
        char *path = buffer_text(&client.output);
        path[strcspn(path, "\n")] = '\0';
        const struct located_file *code = search->files.code;
        if (search_try_file(search, path, ASKED_FOR))
            store_keep(search,
                       search->files.code != code ? search->files.code : search->files.debug);
    } else if (text_ends_with(complaint, "No such file or directory")) {
        detail("%s: debuginfod has no %s", search->binary->name, kind);
    } else {
        give_up(search, &client, complaint);
    }
    buffer_deinit(&client.output);
    buffer_deinit(&client.errors);
}

void look_in_debuginfod(struct search *search)
{
    if (!host_environment("DEBUGINFOD_URLS") || identity_kind(&search->id) != IDENTITY_BUILD_ID)
        return;
    /* A kernel's debug file has hundreds of megabytes, so stored names will have to do. */
    if (search->binary->kind == BINARY_KERNEL && search->binary->recording->stores_symbols)
        return;
    if (!(search->debug_worth & WORTH_LINES))
        ask(search, "debuginfo");
    if (!search->files.code)
        ask(search, "executable");
}
