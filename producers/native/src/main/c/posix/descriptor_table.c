#include "descriptor_table.h"

struct descriptor descriptors[DESCRIPTORS];
