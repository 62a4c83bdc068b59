#include "string_list.h"

#include <string.h>

#include "sys.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:="
#define DIGITS "0123456789abcdef"

void string_list_add(struct text *list, const char *string)
{
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        char plain[] = {(char)*at, 0}, escaped[] = {'%', DIGITS[*at >> 4], DIGITS[*at & 15], 0};
        text_add(list, strchr(PLAIN, *at) ? plain : escaped);
    }
    text_add(list, ",");
}

static int digit(char character)
{
    return character <= '9' ? character - '0' : character - 'a' + 10;
}

char **string_list_parse(const char *list)
{
    size_t count = 0;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    char **strings = sys_map(-1, (count + 1) * sizeof *strings + strlen(list));
    if (!strings)
        return NULL;
    char *next = (char *)(strings + count + 1);
    for (size_t i = 0; i < count; i++, list++, next++) {
        for (strings[i] = next; *list != ',';) {
            bool escaped = *list == '%' && strspn(list + 1, DIGITS) >= 2;
            *next++ = escaped ? (char)(digit(list[1]) << 4 | digit(list[2])) : *list;
            list += escaped ? 3 : 1;
        }
    }
    return strings;
}
