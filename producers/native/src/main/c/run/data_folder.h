/* Finds the embedded stack's data folder. It must agree with Environment.dataFolder. */
#pragma once

/* This host's data folder, or NULL if there is no home folder. */
const char *data_folder(void);
/* The folder for what all of the user's hosts share, or NULL likewise. */
const char *data_folder_of_all_hosts(void);
