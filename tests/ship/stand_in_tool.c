/* Plays objdump.exe or addr2line.exe, which Debian does not ship, under Wine.
 *
 * Each folder N under %TRANSCRIPTS% holds one run of the real tool: its `call`, which is its
 * arguments and input, and its `output`, behind a digit for its status. This answers the same call
 * in the same way, and any other with a failure. Like GNU's tools, it takes arguments in the ANSI
 * code page and writes CRLF. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char call[1 << 22], known_call[sizeof call];

static FILE *open_transcript(int number, const char *part)
{
    char path[1024];
    snprintf(path, sizeof path, "%s/%d/%s", getenv("TRANSCRIPTS"), number, part);
    return fopen(path, "rb");
}

/* A file goes by its size: it has another path here, and so we must be able to open it. */
static size_t describe_call(char **arguments)
{
    char *end = call;
    while (*++arguments) {
        struct stat file;
        if (stat(*arguments, &file) == 0)
            end += sprintf(end, "file of %ld bytes\n", (long)file.st_size);
        else
            end += sprintf(end, "%s\n", *arguments);
    }
    size_t size = (size_t)(end - call);
    return size + fread(end, 1, sizeof call - size, stdin);
}

static int replay(int number)
{
    FILE *output = open_transcript(number, "output");
    int status = getc(output) - '0';
    for (int byte; (byte = getc(output)) != EOF;)
        putchar(byte);
    fclose(output);
    return status;
}

int main(int argc, char **argv)
{
    (void)argc;
    size_t size = describe_call(argv);
    FILE *known;
    for (int number = 0; (known = open_transcript(number, "call")); number++) {
        bool same = fread(known_call, 1, sizeof known_call, known) == size &&
                    memcmp(call, known_call, size) == 0;
        fclose(known);
        if (same)
            return replay(number);
    }
    const char *log = getenv("UNKNOWN_CALL");
    FILE *complaint = log ? fopen(log, "ab") : stderr;
    fputs(call, complaint);
    fclose(complaint);
    return 1;
}
