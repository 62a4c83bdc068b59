/* Builds strings without stdio, which is unsafe in a signal handler and needs much stack. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A string that is always terminated. Text that does not fit is left out, and sets `cut`. */
struct text {
    char *at;
    char *last;
    bool cut;
};

struct text text_in(char *buffer, size_t bytes);
void text_add(struct text *text, const char *more);
void text_add_number(struct text *text, uint64_t number, unsigned base);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* What follows the last slash. */
const char *base_name(const char *path);
/* Never 0, so that 0 can stand for an empty slot. */
uint64_t hash_bytes(const void *bytes, size_t length);
uint64_t hash_string(const char *string);
