#include "site.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

/* As in SiteProtocol.java. */
static const char MAKE_SPOOL = 's';

void site_request_spool(const char *site)
{
    static const struct timeval timeout = {.tv_sec = 5};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", site) >= (int)sizeof address.sun_path)
        return;
    int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (agent < 0)
        return;
    setsockopt(agent, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(agent, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    char answer;
    if (connect(agent, (struct sockaddr *)&address, sizeof address) == 0 && send(agent, &MAKE_SPOOL, 1, MSG_NOSIGNAL) == 1)
        recv(agent, &answer, 1, 0);
    close(agent);
}
