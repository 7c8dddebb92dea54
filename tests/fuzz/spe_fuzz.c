/* The bodies of a TIME_CONV and an AUXTRACE record, then SPE packets. */
#include "report/input/spe/spe.h"
#include "tests/fuzz/entries.h"

enum { TIME_CONV_SIZE = 48, AUXTRACE_SIZE = 40 };

static void fuzz(struct span input)
{
    struct recording_info info = {.path = "input"};
    struct spe *spe = spe_create(&info);
    struct cursor parts = cursor_over(input, false);
    uint64_t time = 0;

    spe_set_clock(spe, cursor_over(cursor_take(&parts, TIME_CONV_SIZE), false));
    struct cursor body = cursor_over(cursor_take(&parts, AUXTRACE_SIZE), false);
    spe_add_trace(spe, body, cursor_take(&parts, cursor_left(&parts)), 1);
    spe_note_running(spe, 0, 1, 2);
    for (const struct entry *entry; (entry = spe_next(spe, UINT64_MAX));) {
        check_entry(&info, entry);
        require(entry->sample.time >= time);
        time = entry->sample.time;
    }
    spe_destroy(spe);
    recording_info_deinit(&info);
}
