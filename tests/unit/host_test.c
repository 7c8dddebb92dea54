#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/host/host.h"

#include <cmocka.h>

static char folder[] = "/tmp/host_test-XXXXXX";

static int enter_folder(void **state)
{
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    struct host_tool removal = {.arguments = (const char *[]){"rm", "-r", folder, NULL}};
    host_run_tools(&removal, 1, NULL, NULL);
    return removal.status;
}

static void replace(const char *path, const char *text, bool keep)
{
    struct host_replacement replacement;
    assert_true(host_replacement_begin(&replacement, path));
    fputs(text, replacement.file);
    assert_true(host_replacement_end(&replacement, keep));
}

static void assert_contents(const char *path, const char *text)
{
    struct span bytes;
    assert_true(host_map(path, &bytes));
    assert_int_equal(bytes.size, strlen(text));
    assert_memory_equal(bytes.data, text, bytes.size);
    host_unmap(bytes);
}

static void count_name(void *count, const char *name)
{
    (void)name;
    ++*(size_t *)count;
}

static size_t entries_in(const char *path)
{
    size_t count = 0;
    assert_true(host_list_directory(path, count_name, &count));
    return count;
}

static void release(struct host_tool *tool)
{
    buffer_deinit(&tool->output);
    buffer_deinit(&tool->errors);
}

static void a_replacement_is_all_or_nothing(void **state)
{
    (void)state;
    assert_true(host_make_directories("whole/deep"));
    replace("whole/deep/file", "old", true);
    replace("whole/deep/file", "abandoned", false);
    assert_contents("whole/deep/file", "old");
    replace("whole/deep/file", "", true);
    assert_contents("whole/deep/file", "");
    assert_int_equal(entries_in("whole/deep"), 1);
    assert_false(host_make_directories("whole/deep/file"));
}

static void a_replacement_keeps_links_and_permissions(void **state)
{
    (void)state;
    assert_true(host_make_directories("links"));
    assert_int_equal(symlink("target", "links/link"), 0);
    replace("links/link", "first", true);
    assert_int_equal(chmod("links/target", 0640), 0);
    replace("links/link", "second", true);

    struct stat status;
    assert_int_equal(stat("links/target", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0640);
    assert_int_equal(host_status("links/link", false).kind, HOST_LINK);
    assert_contents("links/target", "second");
}

static void an_interrupted_replacement_leaves_nothing(void **state)
{
    (void)state;
    assert_true(host_make_directories("interrupted"));
    pid_t child = fork();
    if (child == 0) {
        struct host_replacement replacement;
        if (host_replacement_begin(&replacement, "interrupted/file"))
            raise(SIGTERM);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(entries_in("interrupted"), 0);
}

static void a_full_device_is_a_failure(void **state)
{
    (void)state;
    struct host_replacement replacement;
    assert_true(host_replacement_begin(&replacement, "/dev/full"));
    fputs("text", replacement.file);
    assert_false(host_replacement_end(&replacement, true));
    assert_int_equal(errno, ENOSPC);
}

static void only_regular_files_are_mapped(void **state)
{
    (void)state;
    struct span bytes;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_false(host_map("fifo", &bytes));
    assert_false(host_map(".", &bytes));
    assert_int_equal(errno, EISDIR);
}

static void reading_follows_seeking(void **state)
{
    (void)state;
    FILE *file = host_open_temporary();
    fputs("0123456789", file);
    for (unsigned offset = 9; offset > 0; offset -= 3) {
        char digit;
        assert_true(host_seek(file, offset));
        assert_int_equal(host_read(file, &digit, 1), 1);
        assert_int_equal(digit, '0' + offset);
        assert_int_equal(host_read_at(file, offset - 2, &digit, 1), 1);
        assert_int_equal(digit, '0' + offset - 2);
    }
    assert_int_equal(host_read_at(file, 10, &(char){0}, 1), 0);
    fclose(file);
}

static void a_temporary_file_is_private(void **state)
{
    (void)state;
    char *path = host_write_temporary((struct span){(const uint8_t *)"text", 4});
    assert_contents(path, "text");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    host_remove(path);
    assert_int_equal(host_status(path, false).kind, HOST_MISSING);
    free(path);
}

static void count_finished(void *counts, size_t index)
{
    ((unsigned *)counts)[index]++;
}

static void tools_exchange_more_than_a_pipe_holds(void **state)
{
    (void)state;
    enum { TOOLS = 20, SIZE = 300000 };
    static uint8_t input[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        input[i] = (uint8_t)('a' + i % 23);
    const char *arguments[] = {"tee", "/dev/stderr", NULL};
    struct host_tool tools[TOOLS];
    unsigned finished[TOOLS] = {0};
    for (size_t i = 0; i < TOOLS; i++)
        tools[i] = (struct host_tool){.arguments = arguments, .input = {input + i, SIZE - i}};

    host_run_tools(tools, TOOLS, count_finished, finished);
    for (size_t i = 0; i < TOOLS; i++) {
        assert_int_equal(finished[i], 1);
        assert_int_equal(tools[i].status, 0);
        assert_int_equal(tools[i].output.size, SIZE - i);
        assert_int_equal(tools[i].errors.size, SIZE - i);
        assert_memory_equal(tools[i].output.data, input + i, SIZE - i);
        release(&tools[i]);
    }
}

static void tools_tell_how_they_ended(void **state)
{
    (void)state;
    static const uint8_t unread[1 << 20];
    struct host_tool tools[] = {
        {.arguments = (const char *[]){"./absent", NULL}},
        {.arguments = (const char *[]){"sh", "-c", "exit 3", NULL},
         .input = {unread, sizeof unread}},
        {.arguments = (const char *[]){"sh", "-c", "kill -9 $$", NULL}},
        {.arguments = (const char *[]){"printf", "%s\r\n\r", "$HOME; 'a b'", NULL}},
        {.arguments = (const char *[]){"printenv", "LC_ALL", NULL}},
    };
    setenv("LC_ALL", "C.UTF-8", 1);
    host_run_tools(tools, COUNT_OF(tools), NULL, NULL);
    assert_int_equal(tools[0].start_error, ENOENT);
    assert_int_equal(tools[1].status, 3);
    assert_int_equal(tools[2].status, -1);
    assert_string_equal(buffer_text(&tools[3].output), "$HOME; 'a b'\n\r");
    assert_string_equal(buffer_text(&tools[4].output), "C\n");
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        release(&tools[i]);
}

static void run_one_tool(void *tool)
{
    host_run_tools(tool, 1, NULL, NULL);
}

/* Neither could end unless both ran at once: a FIFO opens only with both its ends. */
static void two_threads_run_tools_at_once(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("meeting", 0600), 0);
    struct host_tool reader = {.arguments = (const char *[]){"cat", "meeting", NULL}};
    struct host_tool writer = {.arguments =
                                   (const char *[]){"sh", "-c", "echo met >meeting", NULL}};
    struct host_thread *thread = host_thread_start(run_one_tool, &reader);
    run_one_tool(&writer);
    host_thread_join(thread);
    assert_string_equal(buffer_text(&reader.output), "met\n");
    release(&reader);
}

static void only_programs_are_tools(void **state)
{
    (void)state;
    replace("text", "", true);
    assert_null(host_find_tool("./text"));
    assert_null(host_find_tool("./"));
    char *shell = host_find_tool("sh");
    assert_int_equal(host_status(shell, true).kind, HOST_REGULAR);
    free(shell);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replacement_is_all_or_nothing),
        cmocka_unit_test(a_replacement_keeps_links_and_permissions),
        cmocka_unit_test(an_interrupted_replacement_leaves_nothing),
        cmocka_unit_test(a_full_device_is_a_failure),
        cmocka_unit_test(only_regular_files_are_mapped),
        cmocka_unit_test(reading_follows_seeking),
        cmocka_unit_test(a_temporary_file_is_private),
        cmocka_unit_test(tools_exchange_more_than_a_pipe_holds),
        cmocka_unit_test(tools_tell_how_they_ended),
        cmocka_unit_test(two_threads_run_tools_at_once),
        cmocka_unit_test(only_programs_are_tools),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
