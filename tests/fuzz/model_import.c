/* An exported model, without its hash. Whatever is accepted must be written and read back the same. */
#include "server/faces/archive.h"
#include "tests/fuzz/harness.h"

START_HARNESS

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Pool pool = {&(Problem){0}};
    Archive archive;
    Bytes first, second;
    if (archive_read_unsealed(&pool, bytes_of(data, size), &archive) == STATUS_OK) {
        const bool survives = archive_write(&pool, &archive, &first) == STATUS_OK &&
                              archive_read(&pool, first, &archive) == STATUS_OK &&
                              archive_write(&pool, &archive, &second) == STATUS_OK;
        g_assert(survives && bytes_equal(first, second));
    }
    pool_clear(&pool);
    return 0;
}
