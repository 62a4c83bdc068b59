#include "destination.h"

#include "agent.h"
#include "common/sys.h"
#include "spool.h"
#include "util.h"

struct destination destination_choose(const char *record)
{
    if (!record && variable("CHUNKWATCH_SITE"))
        return (struct destination){TO_SITE, formatted("%s/%u", absolute(variable("CHUNKWATCH_SITE")), geteuid()), NULL};
    const char *whole = spool_locate();
    if (record)
        return (struct destination){TO_RECORD, spool_part(whole, record), record};
    /* An agent that serves the whole spool began outside any allocation, and outlives this one. */
    const char *spool = agent_serves(whole) ? whole : spool_part(whole, NULL);
    return (struct destination){variable("CHUNKWATCH_KAFKA_CONFIG") ? TO_CLUSTER : TO_EMBEDDED, spool, NULL};
}
