#include "data_folder.h"

#include <stddef.h>

#include "common/origin.h"
#include "util.h"

const char *data_folder_of_all_hosts(void)
{
    const char *state = env_value("XDG_STATE_HOME");
    if (env_value("CHUNKWATCH_DATA"))
        return absolute_path(env_value("CHUNKWATCH_DATA"));
    if (state && *state == '/')
        return format_string("%s/chunkwatch", state);
    return env_value("HOME") ? format_string("%s/.local/state/chunkwatch", env_value("HOME")) : NULL;
}

const char *data_folder(void)
{
    const char *all = data_folder_of_all_hosts();
    return all && !env_value("CHUNKWATCH_DATA") ? format_string("%s/%s", all, origin_this_host()) : all;
}
