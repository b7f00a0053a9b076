#include "server/flow/field_text.h"

#include <glib.h>
#include <pthread.h>

#include "gpu/kernel.h"
#include "server/base/limits.h"

enum {
    PER_PIXEL = 100,
    TABLE_REACH = 100 * PER_PIXEL - 1,
    LONGEST_NUMBER = sizeof "-65535.99," - 1,
    RUN = 512
};

static const float LONGEST_MOTION = 2 * MOST_IMAGE_SIDE;

/* A number and its comma. */
typedef struct {
    char text[sizeof "-99.99," - 1];
    uint8_t length;
} Numeral;

static Numeral numerals[2 * TABLE_REACH + 1];

static char *write_hundredths(char *out, int hundredths) {
    out = json_write_fixed(out, (double)hundredths / PER_PIXEL, FLOW_DECIMALS);
    *out = ',';
    return out + 1;
}

static void fill_table(void) {
    for (int i = 0; i < LENGTH_OF(numerals); i++)
        numerals[i].length =
            (uint8_t)(write_hundredths(numerals[i].text, i - TABLE_REACH) - numerals[i].text);
}

/* Writes every second float, and may spoil up to a Numeral's size beyond the end that it returns. */
static char *write_run(char *out, const float *values, int count) {
    int hundredths[RUN];
    for (int i = 0; i < count; i++) {
        const float scaled = PER_PIXEL * clamp_f(values[2 * i], -LONGEST_MOTION, LONGEST_MOTION);
        hundredths[i] = (int)(scaled + copysignf(0.5F, scaled));
    }
    for (int i = 0; i < count; i++) {
        const unsigned index = (unsigned)(hundredths[i] + TABLE_REACH);
        if (index < LENGTH_OF(numerals)) {
            const Numeral *numeral = &numerals[index];
            const size_t length = numeral->length;
            memcpy(out, numeral, sizeof *numeral);
            out += length;
        } else {
            out = write_hundredths(out, hundredths[i]);
        }
    }
    return out;
}

static char *write_array(char *out, const char *opening, const float *values, size_t count) {
    out = stpcpy(out, opening);
    for (size_t done = 0; done < count; done += RUN)
        out = write_run(out, values + 2 * done, (int)MIN(count - done, RUN));
    out[-1] = ']';
    return out;
}

Status flow_field_text(Pool *pool, const cJSON *fields, const float *pairs, size_t count, Bytes *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const size_t punctuation = 32;
    pthread_once(&once, fill_table);
    g_autofree char *head = cJSON_PrintUnformatted(fields);
    char *start = pool_alloc_unpinned(pool, strlen(head) + 2 * count * LONGEST_NUMBER + punctuation);
    if (!start)
        return pool_failure(pool);
    char *out = stpcpy(start, head) - 1;
    out = write_array(out, ",\"u\":[", pairs, count);
    out = write_array(out, ",\"v\":[", pairs + 1, count);
    *out++ = '}';
    *text = bytes_of(start, (size_t)(out - start));
    return STATUS_OK;
}
