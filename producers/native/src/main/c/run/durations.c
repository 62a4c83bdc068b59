#include "durations.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"

#define MAX_MILLIS 1e12

int64_t parse_clock_time(const char *text)
{
    unsigned days, hours, minutes, seconds;
    char rest;
    if (text[strspn(text, "0123456789:-")] != '\0' || !isdigit((unsigned char)*text) || strstr(text, ":-"))
        return -1;
    if (sscanf(text, "%5u-%2u:%2u:%2u%c", &days, &hours, &minutes, &seconds, &rest) != 4) {
        days = 0;
        if (sscanf(text, "%6u:%2u:%2u%c", &hours, &minutes, &seconds, &rest) != 3) {
            hours = 0;
            if (sscanf(text, "%6u:%2u%c", &minutes, &seconds, &rest) != 2)
                return -1;
        }
    }
    return (((days * INT64_C(24) + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

static double unit_millis(const char *unit, size_t length)
{
    static const struct {
        const char *name;
        double millis;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"sec", 1e3}, {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
    for (size_t i = 0; i < COUNT(units); i++)
        if (strlen(units[i].name) == length && strncmp(units[i].name, unit, length) == 0)
            return units[i].millis;
    return -1;
}

int64_t parse_duration_with_units(const char *text)
{
    double total = 0;
    do {
        char *unit;
        double amount = strtod(text, &unit);
        size_t length = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
        if (!isdigit((unsigned char)*text) || unit_millis(unit, length) < 0)
            return -1;
        total += amount * unit_millis(unit, length);
        text = unit + length;
    } while (*text);
    return total < MAX_MILLIS ? (int64_t)total : -1;
}
