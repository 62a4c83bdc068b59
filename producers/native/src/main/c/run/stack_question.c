#include "stack_question.h"

#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "child.h"
#include "common/sys.h"
#include "data_folder.h"
#include "util.h"

/* A stack at work sends a byte each second. */
#define MAX_SILENCE_NANOS (10 * SECOND)

/* As in QueryProtocol.java. */
enum { END = 5, WORKING = 6, MAX_BYTES = 16 << 20 };

struct connection {
    int socket;
    bool interrupted;
};

/* Another user's server could make a gate pass. */
static bool is_own(int server)
{
    struct ucred peer;
    return getsockopt(server, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.uid == geteuid();
}

static bool connect_to_stack(int server)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *data = data_folder();
    int room = sizeof address.sun_path;
    return data && snprintf(address.sun_path, room, "%s/queries/socket", data) < room &&
           connect(server, (struct sockaddr *)&address, sizeof address) == 0 && is_own(server);
}

static bool await_ready(struct connection *stack, short event)
{
    struct pollfd wanted = {.fd = stack->socket, .events = event};
    for (int64_t end = monotonic_nanos() + MAX_SILENCE_NANOS, left; (left = end - monotonic_nanos()) > 0;) {
        int number = wait_for_descriptor(&wanted, left);
        /* A JVM outlives SIGQUIT too. */
        stack->interrupted = number != 0 && number != SIGQUIT;
        if (stack->interrupted || wanted.revents)
            return !stack->interrupted;
    }
    return false;
}

/* Sends with POLLOUT, and receives with POLLIN. Returns whether all the bytes have moved. */
static bool transfer(struct connection *stack, short event, void *bytes, size_t size)
{
    for (char *next = bytes, *end = next + size; next < end;) {
        ssize_t count = event == POLLOUT ? send(stack->socket, next, end - next, MSG_NOSIGNAL)
                                         : recv(stack->socket, next, end - next, 0);
        if (count > 0)
            next += count;
        else if (count == 0 || errno != EAGAIN || !await_ready(stack, event))
            return false;
    }
    return true;
}

static void put_number(FILE *question, size_t number)
{
    fwrite(&(uint32_t){htonl(number)}, sizeof(uint32_t), 1, question);
}

static void put_text(FILE *question, const char *text)
{
    put_number(question, strlen(text));
    fputs(text, question);
}

static void put_texts(FILE *question, const char *const *texts)
{
    size_t count = 0;
    while (texts[count])
        count++;
    put_number(question, count);
    while (*texts)
        put_text(question, *texts++);
}

static bool send_question(struct connection *stack, const char *libexec, const char *const *arguments)
{
    struct stat lib;
    char *bytes;
    size_t size;
    FILE *question = stat(format_string("%s/../lib", libexec), &lib) == 0 ? open_memstream(&bytes, &size) : NULL;
    if (!question)
        return false;
    /* As in HostedSummary.java. */
    put_text(question, format_string("run-summary %jd %jd.%09ld", (intmax_t)lib.st_ino, (intmax_t)lib.st_mtim.tv_sec,
                                     lib.st_mtim.tv_nsec));
    put_texts(question, arguments);
    put_texts(question, (const char *const *)environ);
    fputc(isatty(STDERR_FILENO), question);
    return fclose(question) == 0 && transfer(stack, POLLOUT, bytes, size);
}

/* Returns the output, or NULL unless the whole answer has come. */
static char *receive_answer(struct connection *stack, unsigned char *status)
{
    unsigned char tag = WORKING;
    while (tag == WORKING)
        if (!transfer(stack, POLLIN, &tag, 1))
            return NULL;
    uint32_t length;
    if (tag != END || !transfer(stack, POLLIN, status, 1) || !transfer(stack, POLLIN, &length, sizeof length))
        return NULL;
    length = ntohl(length);
    char *output = length <= MAX_BYTES ? calloc(length + 1, 1) : NULL;
    return output && transfer(stack, POLLIN, output, length) ? output : NULL;
}

int stack_question_ask(const char *libexec, const char *const *arguments)
{
    struct connection stack = {.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    unsigned char status = EXIT_USAGE;
    bool asked = connect_to_stack(stack.socket) && send_question(&stack, libexec, arguments);
    const char *output = asked ? receive_answer(&stack, &status) : NULL;
    close(stack.socket);
    if (!output)
        return stack.interrupted ? EXIT_USAGE : STACK_GAVE_NO_ANSWER;
    fputs(output, stderr);
    return status;
}
