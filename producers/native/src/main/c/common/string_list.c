#include "string_list.h"

#include <string.h>

#include "sys.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:="
#define DIGITS "0123456789abcdef"

void parcel_add(struct text *parcel, const char *string)
{
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        char plain[] = {(char)*at, 0}, escaped[] = {'%', DIGITS[*at >> 4], DIGITS[*at & 15], 0};
        text_add(parcel, strchr(PLAIN, *at) ? plain : escaped);
    }
    text_add(parcel, ",");
}

static int digit(char character)
{
    return character <= '9' ? character - '0' : character - 'a' + 10;
}

char **parcel_open(const char *parcel)
{
    size_t count = 0;
    for (const char *at = parcel; *at; at++)
        count += *at == ',';
    char **strings = sys_map(-1, (count + 1) * sizeof *strings + strlen(parcel));
    if (!strings)
        return NULL;
    char *next = (char *)(strings + count + 1);
    for (size_t i = 0; i < count; i++, parcel++, next++) {
        for (strings[i] = next; *parcel != ',';) {
            bool escaped = *parcel == '%' && strspn(parcel + 1, DIGITS) >= 2;
            *next++ = escaped ? (char)(digit(parcel[1]) << 4 | digit(parcel[2])) : *parcel;
            parcel += escaped ? 3 : 1;
        }
    }
    return strings;
}
