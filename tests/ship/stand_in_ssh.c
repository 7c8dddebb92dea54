/* Plays ssh.exe under Wine, where a pipe cannot lead to a Linux program. It joins its standard
 * streams to the loopback port %SHELL_PORT%, behind which the test has put a shell. */
#include <stdlib.h>
#include <winsock2.h>

static SOCKET connection;

static DWORD WINAPI send_input(void *unused)
{
    char bytes[65536];
    DWORD count;

    (void)unused;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &count, NULL) && count)
        send(connection, bytes, (int)count, 0);
    shutdown(connection, SD_SEND);
    return 0;
}

int main(void)
{
    const char *port = getenv("SHELL_PORT");
    struct sockaddr_in address = {.sin_family = AF_INET};
    char bytes[65536];
    DWORD written;

    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons((u_short)strtol(port ? port : "0", NULL, 10));
    connection = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        return 255;
    CreateThread(NULL, 0, send_input, NULL, 0, NULL);
    for (int count; (count = recv(connection, bytes, sizeof bytes, 0)) > 0;)
        WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, (DWORD)count, &written, NULL);
    return 0;
}
