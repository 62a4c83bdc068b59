/*
 * Parameter lists for hooks that forward their arguments unread. On 64-bit Linux every integer or pointer argument
 * has a register or a stack slot to itself, so one type can stand for them all.
 */
#pragma once
#include "mpi/collective_files.h"

#define WORDS_1(type) type a1
#define WORDS_2(type) WORDS_1(type), type a2
#define WORDS_3(type) WORDS_2(type), type a3
#define WORDS_4(type) WORDS_3(type), type a4
#define WORDS_5(type) WORDS_4(type), type a5
#define WORDS_6(type) WORDS_5(type), type a6
#define WORDS_7(type) WORDS_6(type), type a7
#define WORDS_8(type) WORDS_7(type), type a8
#define WORDS_9(type) WORDS_8(type), type a9
#define WORDS_10(type) WORDS_9(type), type a10
#define WORDS_11(type) WORDS_10(type), type a11
#define WORDS_12(type) WORDS_11(type), type a12

#define PARAMETERS(count) WORDS_##count(word)
#define ARGUMENTS(count) WORDS_##count()
