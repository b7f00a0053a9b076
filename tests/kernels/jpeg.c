/* Which JPEG files are left for the GPU: all sound ones of the common kind, and none with a block missing. */
#include <glib.h>
#include <stdio.h>

#include <jpeglib.h>

#include "gpu/device.h"
#include "server/base/limits.h"
#include "server/codec/jpeg_scan.h"
#include "server/codec/picture.h"
#include "tests/check.h"
#include "tests/kernels/trial.h"

enum { DAMAGES = 25 };

static GBytes *random_file(GRand *random) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = g_rand_int_range(random, 160, 200);
    jpeg.image_height = g_rand_int_range(random, 160, 200);
    jpeg.input_components = g_rand_boolean(random) ? 3 : 1;
    jpeg.in_color_space = jpeg.input_components == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, g_rand_int_range(random, 5, 101), TRUE);
    jpeg.optimize_coding = g_rand_boolean(random);
    jpeg.restart_interval = g_rand_boolean(random) * g_rand_int_range(random, 1, 30);
    jpeg.comp_info[0].v_samp_factor = g_rand_int_range(random, 1, jpeg.comp_info[0].h_samp_factor + 1);
    jpeg_start_compress(&jpeg, TRUE);
    const int noise = 1 << g_rand_int_range(random, 0, 9);
    for (JSAMPLE row[600]; jpeg.next_scanline < jpeg.image_height;
         jpeg_write_scanlines(&jpeg, &(JSAMPROW){row}, 1))
        for (int i = 0; i < LENGTH_OF(row); i++)
            row[i] = (JSAMPLE)(i / 3 + g_rand_int_range(random, 0, noise));
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return g_bytes_new_with_free_func(data, size, free, data);
}

typedef enum { REFUSED, READ_BY_HOST, LEFT_FOR_DEVICE } Fate;

static Fate fate_of(Trial *trial, Bytes file, bool has_device) {
    Pool pool = {&(Problem){0}};
    Picture picture;
    int whole = false;
    const Status status =
        picture_decode(&pool, file, (DecodeOptions){PIXELS_NATIVE, MEGABYTE, has_device}, &picture);
    if (status == STATUS_OK && !picture.image.data)
        jpeg_scan_check(trial_stream(trial), picture.scan, &whole);
    assert_int_equal(gpu_wait(trial_stream(trial)), STATUS_OK);
    pool_clear(&pool);
    return status != STATUS_OK ? REFUSED : whole ? LEFT_FOR_DEVICE : READ_BY_HOST;
}

/* Takes bytes out of the last quarter, or overwrites one, and keeps the end marker. */
static void damage(GRand *random, GByteArray *file) {
    const int place = g_rand_int_range(random, (int)file->len * 3 / 4, (int)file->len - 2);
    if (g_rand_boolean(random))
        file->data[place] = (uint8_t)g_rand_int(random);
    else
        g_byte_array_remove_range(file, place, g_rand_boolean(random) ? file->len - 2 - place : 1);
}

WAITING_CASE(jpeg_scan, 0) {
    pool_setup(gpu_device_open(DEVICE_CPU, &(Problem){0})->host_pool, (size_t)64 * MEGABYTE);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)trial_int(trial, 0, 1 << 30));
    g_autoptr(GBytes) sound = random_file(random);
    const Bytes whole = bytes_of(g_bytes_get_data(sound, NULL), g_bytes_get_size(sound));
    assert_int_equal(fate_of(trial, whole, true), LEFT_FOR_DEVICE);
    Fate *fates = trial_host(trial, DAMAGES * sizeof *fates);
    int refusals = 0;
    for (int i = 0; i < DAMAGES; i++) {
        g_autoptr(GByteArray) copy = g_byte_array_append(g_byte_array_new(), whole.data, whole.size);
        damage(random, copy);
        const bool refused = fate_of(trial, bytes_of(copy->data, copy->len), false) == REFUSED;
        fates[i] = fate_of(trial, bytes_of(copy->data, copy->len), true);
        assert_false(refused && fates[i] == LEFT_FOR_DEVICE);
        refusals += refused;
    }
    assert_true(refusals > 0);
    trial_check_host(trial, fates, DAMAGES * sizeof *fates, false);
}
