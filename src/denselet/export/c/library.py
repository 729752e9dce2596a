"""The C functions that generated code may call. A source file holds only those that it does."""

import re

PROLOGUE = """\
/* NaN marks a missing value, so the compiler must not assume that there is none. */
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-fast-math")
#else
#error "Compile this file without -ffast-math."
#endif
#endif

#include <math.h>
#include <string.h>"""

FUNCTIONS = {
    "max_or_nan": """\
/* Unlike fmaxf, this passes NaN on. */
static inline float max_or_nan(float a, float b) { return a < b || isnan(b) ? b : a; }""",
    "min_or_nan": """\
/* Unlike fminf, this passes NaN on. */
static inline float min_or_nan(float a, float b) { return a > b || isnan(b) ? b : a; }""",
    "clamp_index": """\
/* An index from 0 to count - 1, for any value, even NaN. */
static inline int clamp_index(float x, int count) {
    return x > 0 ? (x < (float)count ? (int)x : count - 1) : 0;
}""",
    "split": """\
/* A double as its nearest float and the remainder, which together keep 14 digits. */
static void split(double x, float *nearest, float *rest) {
    const volatile float rounded = (float)(x > 1e30 ? 1e30 : x < -1e30 ? -1e30 : x);
    *nearest = rounded;
    *rest = fabs(x) < 1e30 ? (float)(x - (double)rounded) : 0;
}""",
    "multiply": """\
/* y = x w, where w has n rows of m. Vectors run along the rows, so no sum needs reordering. */
static void multiply(float *restrict y, const float *restrict x, const float *restrict w,
                     int n, int m) {
    const int wide = m & ~7, deep = n & ~3;
    for (int j = 0; j < wide; j++) y[j] = 0;
    for (int k = 0; k < deep; k += 4) {
        const float *a = w + k * m, *b = a + m, *c = b + m, *d = c + m;
        for (int j = 0; j < wide; j++)
            y[j] += (x[k] * a[j] + x[k + 1] * b[j]) + (x[k + 2] * c[j] + x[k + 3] * d[j]);
    }
    for (int k = deep; k < n; k++)
        for (int j = 0; j < wide; j++) y[j] += x[k] * w[k * m + j];
    for (int j = wide; j < m; j++) {
        float sum = 0;
        for (int k = 0; k < n; k++) sum += x[k] * w[k * m + j];
        y[j] = sum;
    }
}""",
    "code_of": """\
typedef struct { const char *text; int code; } entry;

typedef struct {
    const entry *missing; int missing_count;
    const entry *known; int known_count;
    int unknown, cased;
} vocabulary;

/* Search sorted entries. */
static int find(const char *text, const entry *entries, int count, int otherwise) {
    for (int low = 0, high = count; low < high;) {
        const int middle = (low + high) / 2, order = strcmp(text, entries[middle].text);
        if (order == 0) return entries[middle].code;
        if (order < 0) high = middle; else low = middle + 1;
    }
    return otherwise;
}

/* A category's code, whatever its spacing and, unless the column is `cased`, its case. */
static float code_of(const char *text, const vocabulary *column) {
    char key[LONGEST_TEXT + 1];
    size_t length = 0;
    for (int space = 0; text && *text; text++) {
        if (strchr(" \\t\\n\\v\\f\\r", *text)) { space = length > 0; continue; }
        if (length + (size_t)space >= LONGEST_TEXT) return (float)column->unknown;
        if (space) key[length++] = ' ';
        key[length++] = *text;
        space = 0;
    }
    key[length] = 0;
    const int missing = find(key, column->missing, column->missing_count, -1);
    if (missing >= 0) return (float)missing;

    char *digits = key + (key[0] == '-'), *point = digits + strspn(digits, "0123456789");
    if (point > digits && point[0] == '.' && point[1] && !point[1 + strspn(point + 1, "0")])
        *point = 0; /* "3.0" is "3". */
    for (char *c = key; *c && !column->cased; c++)
        if (*c >= 'A' && *c <= 'Z') *c = (char)(*c - 'A' + 'a');
    return (float)find(key, column->known, column->known_count, column->unknown);
}""",
}

# What the bodies of generated functions refer to, and so no parameter may hide.
NAMES = frozenset(FUNCTIONS) | {"i", "r", "isnan", "memcpy", "entry", "vocabulary"}


def called_by(code: str) -> list[str]:
    return [text for name, text in FUNCTIONS.items() if re.search(rf"\b{name}\(", code)]
