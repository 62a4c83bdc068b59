/* Where a run's journals go, and through which spool. */
#pragma once

struct destination {
    enum {
        TO_EMBEDDED, /* an agent on demand, and the broker that this agent starts */
        TO_CLUSTER,  /* an agent on demand, and the site's Kafka */
        TO_SITE,     /* the node's site agent, which `run` does not start */
        TO_RECORDING,   /* a recorder, and a shared folder */
    } kind;
    const char *spool;
    const char *recording; /* that folder, or NULL */
};

struct destination destination_choose(const char *recording);
