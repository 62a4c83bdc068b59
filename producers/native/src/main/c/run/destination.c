#include "destination.h"

#include "agent.h"
#include "common/sys.h"
#include "site.h"
#include "spool.h"
#include "util.h"

struct destination destination_choose(const char *recording)
{
    if (!recording && env_value("CHUNKWATCH_SITE")) {
        const char *site = absolute_path(env_value("CHUNKWATCH_SITE"));
        const char *own = format_string("%s/%u", site, geteuid());
        if (!sys_exists(own))
            site_request_spool(site);
        return (struct destination){TO_SITE, own, NULL};
    }
    const char *whole = spool_locate();
    if (recording)
        return (struct destination){TO_RECORDING, spool_part(whole, recording), recording};
    /* Prefers an agent for the whole spool: it was started outside any allocation, and outlives this one. */
    const char *spool = agent_is_running(whole) ? whole : spool_part(whole, NULL);
    return (struct destination){env_value("CHUNKWATCH_KAFKA_CONFIG") ? TO_CLUSTER : TO_EMBEDDED, spool, NULL};
}
