/* Asks a site's agent for what only root can do. */
#pragma once

/* Has the agent make this user's spool, as a job's prolog does. A failure shows when the spool is used. */
void site_request_spool(const char *site);
