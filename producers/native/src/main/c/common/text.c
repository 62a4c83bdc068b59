#include "text.h"

#include <string.h>

struct text text_in(char *buffer, size_t bytes)
{
    buffer[0] = '\0';
    return (struct text){buffer, buffer + bytes - 1, false};
}

void text_add(struct text *text, const char *more)
{
    size_t length = strnlen(more, (size_t)(text->last - text->at));
    text->at = mempcpy(text->at, more, length);
    *text->at = '\0';
    text->cut |= more[length] != '\0';
}

void text_add_number(struct text *text, uint64_t number, unsigned base)
{
    char digits[24] = {0};
    char *first = &digits[sizeof digits - 1];
    do {
        *--first = "0123456789abcdef"[number % base];
    } while ((number /= base) != 0);
    text_add(text, first);
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), wanted = strlen(suffix);
    return length >= wanted && strcmp(string + length - wanted, suffix) == 0;
}

const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = mix(length + 1), word;
    const char *at = bytes;
    for (; length >= sizeof word; at += sizeof word, length -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(mix(hash ^ word));
    }
    word = 0;
    memcpy(&word, at, length);
    hash = mix(mix(hash ^ word));
    return hash ? hash : 1;
}

uint64_t hash_string(const char *string)
{
    return hash_bytes(string, strlen(string));
}
