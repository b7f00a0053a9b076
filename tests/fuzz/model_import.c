/* An exported model, without its hash. Whatever is accepted must be written and read back the same. */
#include "gpu/device.h"
#include "server/faces/archive.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    json_init();
    pool_setup(gpu_device_open(DEVICE_CPU, &(Problem){0})->host_pool, (size_t)256 * MEGABYTE);
    return 0;
}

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
